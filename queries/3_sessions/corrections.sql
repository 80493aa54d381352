-- purpose: What worked after each mistake: the next successful call that is a variant of the failed
--   one, written as a replacement for the mistake.
-- threshold: max_steps = 4, steps after a mistake in which its correction is looked for
-- view: kept
WITH later AS (
  SELECT m.call_id, m.session_id, m.mistake_id, m.kind, m.mistake, m.culprit, m.family, m.line,
         n.call_id AS next_call_id, n.position, n.action, n.target
  FROM mistakes m
  JOIN (SELECT call_id, thread_id, step, position, action, target FROM call_facts WHERE outcome = 'ok') n
    ON n.thread_id = m.thread_id AND n.step > m.step AND n.step <= m.step + ${max_steps}
  LEFT ANTI JOIN (SELECT call_id FROM misuses UNION ALL SELECT call_id FROM symptoms WHERE complains) again ON again.call_id = n.call_id
), pairs AS (
  SELECT l.*, p.part, p.family AS next_family, p.status_shows,
         ltrim(concat(replace(p.assignments, chr(10), ' '), ' ', p.line)) AS next_line,
         -- The arguments after the mistake, which a true correction keeps.
         substr(l.line, length(l.mistake) + 1) AS rest,
         array_to_string(array_except(
           string_to_array(regexp_replace(p.line, '(^| )([^-]\S*|-\d+|--?$)', '', 'g'), ' '),
           string_to_array(regexp_replace(l.line, '(^| )([^-]\S*|-\d+|--?$)', '', 'g'), ' ')), ' ') AS added_flags,
         array_except(string_to_array(p.line, ' '), string_to_array(l.line, ' ')) AS added_words,
         array_has_all(string_to_array(p.line, ' '), string_to_array(l.line, ' ')) AS keeps_words,
         before.edits = after.edits AS nothing_edited
  FROM later l
  JOIN shell_parts p ON p.call_id = l.next_call_id AND NOT p.is_nested
  JOIN progress before ON before.call_id = l.call_id
  JOIN progress after ON after.call_id = l.next_call_id
  WHERE l.line IS NOT NULL
), rewrites AS (
  SELECT *, CASE WHEN ends_with(next_line, rest) THEN left(next_line, length(next_line) - length(rest)) END AS replacement
  FROM pairs
), commands AS (
  SELECT call_id, session_id, mistake_id, next_call_id, position, part,
         CASE
           WHEN kind = 'flag' THEN
             CASE WHEN next_family = family AND strpos(replace(next_line, '=', ' ') || ' ', ' ' || culprit || ' ') = 0
                  THEN rtrim(family || ' ' || ltrim(added_flags)) END
           WHEN kind IN ('subcommand', 'script', 'program', 'module') THEN
             -- Without its module, the interpreter runs the arguments: `python test_a.py` passes and tests nothing.
             CASE WHEN replacement <> mistake AND NOT (kind = 'module' AND starts_with(mistake, replacement || ' '))
                   AND (rest <> '' OR strpos(replacement, culprit) > 0
                        OR levenshtein(replacement, mistake) <= 2) THEN replacement END
           -- Any command fails at times. Only a variant that passed with no edit between was the cure.
           WHEN kind IN ('command', 'setup') AND status_shows AND nothing_edited THEN
             CASE WHEN replacement <> mistake
                   AND ends_with(replacement, ' ' || split_part(mistake, ' ', -1)) THEN replacement
                  WHEN next_family = family AND keeps_words AND ltrim(added_flags) <> ''
                  THEN family || ' ' || array_to_string(added_words, ' ') END
         END AS fix
  FROM rewrites
), others AS (
  SELECT call_id, session_id, mistake_id, next_call_id, position, 0 AS part, target AS fix
  FROM later
  WHERE target <> mistake
    AND ((kind = 'missing_path' AND action = 'read'
          AND regexp_replace(lower(target), '^.*/|\.\w+$', '', 'g') = regexp_replace(lower(mistake), '^.*/|\.\w+$', '', 'g'))
         OR (kind = action AND strpos(target, mistake) > 0))
  UNION ALL
  -- The work of a missing skill may be done by a subcommand of that name.
  SELECT l.call_id, l.session_id, l.mistake_id, l.next_call_id, l.position, p.part,
         left(p.line, strpos(p.line || ' ', ' ' || l.mistake || ' ') + length(l.mistake))
  FROM later l JOIN shell_parts p ON p.call_id = l.next_call_id AND NOT p.is_nested AND NOT p.is_read_only
  WHERE l.kind = 'skill' AND array_has(string_to_array(p.line, ' ')[2:3], l.mistake)
)
SELECT call_id, session_id, mistake_id, next_call_id, fix
FROM (SELECT * FROM commands WHERE fix IS NOT NULL UNION ALL SELECT * FROM others)
QUALIFY row_number() OVER (PARTITION BY call_id, mistake_id ORDER BY position, part) = 1
