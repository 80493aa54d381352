-- purpose: Why a failed command worked when it was run again with the same words: a `variable`, another `folder`,
--   `quoting`, or a `first_step` that came between. With none of these it is a `retry`, and the failure was chance.
--   Each reason is given for the command's family and for its program, and a step also for the first option, and in up to three lengths.
-- view: fixed joins
WITH repeats AS (
  SELECT *, array_to_string(array_sort(array_except(string_to_array(next_setup, chr(10)), string_to_array(setup, chr(10)))), chr(10)) AS added
  FROM sequels WHERE next_at = repeat_at
), typed AS (
  SELECT call_id, replace(left(command, 1000), '''', '"') AS command
  FROM (SELECT DISTINCT unnest([call_id, next_id]) AS id FROM repeats) r RIGHT SEMI JOIN call_facts c ON c.call_id = r.id
), pieces AS (
  SELECT r.call_id, r.part, r.line, a.command, b.command AS next_command, unnest(string_to_array(b.command, '"')) AS piece
  FROM repeats r JOIN typed a ON a.call_id = r.call_id JOIN typed b ON b.call_id = r.next_id
), quoted AS (
  SELECT call_id, part, min(coalesce(regexp_match(piece, '[*?\[{#~^!]')[1], regexp_match(piece, ' ')[1])) AS character
  FROM pieces
  WHERE strpos(line, piece) > 0 AND strpos(command, piece) > 0
    AND strpos(next_command, '"' || piece || '"') > 0 AND strpos(command, '"' || piece || '"') = 0
  GROUP BY call_id, part
), explained AS (
  SELECT r.call_id, r.part, r.session_id, r.project, r.program, r.family, r.signature, r.folder,
         split_part(substr(r.line, length(r.family) + 2), ' ', 1) AS option,
         CASE WHEN r.added <> '' THEN 'variable' WHEN r.next_folder <> r.folder THEN 'folder'
              WHEN q.character IS NOT NULL THEN 'quoting' END AS template,
         CASE WHEN r.added <> '' THEN r.added WHEN r.next_folder <> r.folder THEN r.next_folder ELSE q.character END AS fix
  FROM quoted q RIGHT JOIN repeats r ON q.call_id = r.call_id AND q.part = r.part
), steps AS (
  SELECT s.call_id, s.part, CASE WHEN s.next_folder NOT IN ('', s.folder) THEN 'cd ' || s.next_folder || ' && ' ELSE '' END AS way,
         unnest([s.next_family, regexp_match(s.next_line, '^\S+(?: [a-z][\w:-]*)*(?: --?[a-zA-Z][\w-]*)*')[1], s.next_line]) AS step
  FROM sequels s
  -- A command that the failed call ran too is nothing new.
  LEFT ANTI JOIN invocations i ON i.call_id = s.call_id AND i.line = s.next_line AND i.part < s.part
  WHERE s.next_at < s.repeat_at AND s.next_is_command AND NOT s.next_looks AND s.next_family <> s.family
    AND NOT regexp_like(s.next_family, '(^|[ :])(git (add|commit|checkout|switch)|tests?|pytest|jest|vitest|typecheck|lint|curl)$')
), reasons AS (
  SELECT e.* EXCLUDE (template, fix), coalesce(e.template, CASE WHEN s.step IS NULL THEN 'retry' ELSE 'first_step' END) AS template,
         coalesce(e.fix, s.way || s.step) AS fix
  FROM (SELECT * FROM steps WHERE regexp_like(step, '^[\w./:=@+,-]+( [\w./:=@+,-]+){0,5}$')) s RIGHT JOIN explained e ON s.call_id = e.call_id AND s.part = e.part AND e.template IS NULL
)
SELECT DISTINCT * FROM (
  SELECT call_id, session_id, project, program, signature, folder, template, fix,
         unnest([family, program, CASE WHEN template = 'first_step' AND regexp_like(option, '^-[^m]') THEN family || ' ' || option END]) AS subject
  FROM reasons)
WHERE subject IS NOT NULL
