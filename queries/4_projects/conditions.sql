-- purpose: Why a failed command worked when it was run again: a `variable`, another `folder`, `quoting`, or a `first_step` that came
--   between. With none of these it is a `retry`, and the failure was chance, or a `variant` if its words differed. Each reason
--   is given for the command's program and for each of its stems, and a step also for git's first option, which picks what it does.
-- view: fixed joins
WITH typed AS (
  SELECT call_id, replace(left(command, 1000), '''', '"') AS command
  FROM (SELECT DISTINCT unnest([call_id, next_id]) AS id FROM reruns) r RIGHT SEMI JOIN call_facts c ON c.call_id = r.id
), pieces AS (
  SELECT r.call_id, r.part, r.next_line AS line, a.command, b.command AS next_command, unnest(string_to_array(b.command, '"')) AS piece
  FROM reruns r JOIN typed a ON a.call_id = r.call_id JOIN typed b ON b.call_id = r.next_id
), quoted AS (
  SELECT call_id, part, min(coalesce(regexp_match(piece, '[*?\[{#~^!(&]')[1], regexp_match(piece, ' ')[1])) AS character
  FROM pieces
  WHERE strpos(line, piece) > 0 AND strpos(command, piece) > 0
    AND strpos(next_command, '"' || piece || '"') > 0 AND strpos(command, '"' || piece || '"') = 0
  GROUP BY call_id, part
), explained AS (
  SELECT r.call_id, r.part, r.session_id, r.project, r.program, r.family, r.signature, r.folder, r.is_same,
         split_part(substr(r.line, length(r.family) + 2), ' ', 1) AS option,
         CASE WHEN r.added <> '' THEN 'variable' WHEN r.next_folder <> r.folder THEN 'folder'
              WHEN q.character IS NOT NULL THEN 'quoting' END AS template,
         CASE WHEN r.added <> '' THEN r.added WHEN r.next_folder <> r.folder THEN r.next_folder ELSE q.character END AS fix
  FROM quoted q RIGHT JOIN reruns r ON q.call_id = r.call_id AND q.part = r.part
), reasons AS (
  SELECT e.* EXCLUDE (template, fix), coalesce(e.template, CASE WHEN s.step IS NOT NULL THEN 'first_step' WHEN e.is_same THEN 'retry' ELSE 'variant' END) AS template,
         coalesce(e.fix, s.step) AS fix, coalesce(s.is_whole, true) AS is_whole
  FROM steps_between s RIGHT JOIN explained e ON s.call_id = e.call_id AND s.part = e.part AND e.template IS NULL
), scoped AS (
  SELECT r.*, 0 AS narrowing,
         unnest([program, family, CASE WHEN template = 'first_step' AND regexp_like(option, '^-[^m]') AND program = 'git' THEN family || ' ' || option END]) AS subject
  FROM reasons r
  UNION ALL
  SELECT r.*, s.narrowing, s.stem AS subject FROM stems s JOIN reasons r ON r.call_id = s.call_id AND r.part = s.part
  WHERE s.narrowing > 0 AND r.template <> 'quoting'
)
SELECT DISTINCT call_id, session_id, project, program, signature, folder, template, fix, is_whole, subject, narrowing FROM scoped WHERE subject IS NOT NULL
