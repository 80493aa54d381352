-- purpose: Each remedy that worked in several sessions for the same failing words, with the signatures that it cured. `trigger`
--   holds those words, and `marks` those that show the remedy in a call: the operands that it adds, since an option may be spelled in
--   several ways, or else its options. `chance_sessions` counts the sessions in which such a failure passed on a mere retry.
WITH cures AS (
  SELECT session_id, project, program, signature, template, subject, fix, narrowing, is_whole, folder, false AS is_echoed FROM conditions
  UNION ALL SELECT session_id, project, program, signature, template, subject, fix, narrowing, true, NULL, is_echoed FROM rewrites
), agreed AS (
  SELECT project, program, template, subject, fix, count(DISTINCT session_id) AS fix_sessions, coalesce(bool_and(is_echoed), false) AS is_echoed,
         min(narrowing) AS narrowing, bool_or(is_whole) AS is_whole, array_agg(DISTINCT signature) AS signatures, array_agg(DISTINCT folder) AS folders,
         md5(concat_ws(chr(10), project, template, subject, fix)) AS lesson
  FROM cures WHERE template NOT IN ('retry', 'variant')
  GROUP BY project, program, template, subject, fix
  -- Much happens between two runs of a check, or of a whole program, so two sessions may agree on a step by chance.
  HAVING count(DISTINCT session_id) >= CASE WHEN template = 'first_step' AND regexp_like(subject, '^\S+$|test|lint|build|check') THEN 3 ELSE 2 END
), chance AS (
  SELECT a.lesson, count(DISTINCT r.session_id) AS sessions
  FROM agreed a JOIN conditions r ON r.project = a.project AND r.program = a.program AND (r.template = 'retry' OR (r.template = 'variant' AND a.template = 'first_step'))
  WHERE array_has(a.signatures, r.signature) AND starts_with(a.subject || ' ', r.subject || ' ') AND (a.narrowing = 0 OR r.subject = a.subject)
  GROUP BY a.lesson
), split AS (
  SELECT a.*, coalesce(c.sessions, 0) AS chance_sessions,
         array_except(string_to_array(regexp_replace(subject, '([=:])|/', '\1 ', 'g'), ' '), ['', '...']) AS trigger,
         regexp_replace(fix, '([=:])|/', '\1 ', 'g') AS spaced
  FROM agreed a LEFT JOIN chance c ON c.lesson = a.lesson
), compared AS (
  SELECT * EXCLUDE (spaced), array_except(string_to_array(spaced, ' '), array_concat(trigger, ['', '...'])) AS added,
         array_except(string_to_array(regexp_replace(spaced, ' (-\S*|\S+=)', '', 'g'), ' '), array_concat(trigger, ['', '...', 'true', 'false'])) AS operands
  FROM split
)
SELECT * EXCLUDE (added, operands), CASE WHEN cardinality(operands) > 0 THEN operands ELSE added END AS marks FROM compared
