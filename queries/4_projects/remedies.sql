-- purpose: Each remedy that worked in several sessions for the same failing words, with the signatures that it cured. `trigger`
--   holds those words. `chance_sessions` counts the sessions in which such a failure passed on a mere retry.
WITH cures AS (
  SELECT session_id, project, program, signature, template, subject, fix, folder, false AS is_echoed FROM conditions
  UNION ALL SELECT session_id, project, program, signature, template, subject, fix, NULL, is_echoed FROM rewrites
), agreed AS (
  SELECT project, program, template, subject, fix, count(DISTINCT session_id) AS fix_sessions, bool_and(is_echoed) AS is_echoed,
         array_agg(DISTINCT signature) AS signatures, array_agg(DISTINCT folder) AS folders,
         md5(concat_ws(chr(10), project, template, subject, fix)) AS lesson
  FROM cures WHERE template <> 'retry'
  GROUP BY project, program, template, subject, fix
  -- Much happens between two runs of a check, or of a whole program, so two sessions may agree on a step by chance.
  HAVING count(DISTINCT session_id) >= CASE WHEN template = 'first_step' AND regexp_like(subject, '^\S+$|test|lint|build|check') THEN 3 ELSE 2 END
), chance AS (
  SELECT a.lesson, count(DISTINCT r.session_id) AS sessions
  FROM agreed a JOIN conditions r ON r.project = a.project AND r.program = a.program AND r.template = 'retry'
  WHERE array_has(a.signatures, r.signature) AND starts_with(a.subject || ' ', r.subject || ' ') GROUP BY a.lesson
)
SELECT a.*, array_remove_all(string_to_array(replace(subject, '=', '= '), ' '), '...') AS trigger, coalesce(c.sessions, 0) AS chance_sessions
FROM agreed a LEFT JOIN chance c ON c.lesson = a.lesson
