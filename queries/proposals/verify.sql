-- purpose: Projects whose work often ends unchecked, each with its own check: the plain command, tests
--   before others, that passed in most sessions in the project's root, within the time limit.
-- threshold: min_sessions = 3, sessions that must end unchecked, and in which the check must have passed
-- threshold: max_seconds = 120, time that the check may usually take
WITH passed AS (
  SELECT c.agent, c.project, c.session_id, c.duration_ms, k.runs_tests,
         regexp_replace(k.command, '( 2>&1)?( \| (head|tail)( -n)? -?\d+)?$', '') AS command
  FROM checks k JOIN call_facts c ON c.call_id = k.call_id
  WHERE k.passed AND c.cwd = c.project AND NOT coalesce(c.in_background, false)
), own AS (
  SELECT agent, project, command FROM passed
  WHERE regexp_like(command, '^[\w./:=@ -]+$') AND NOT regexp_like(command, '(?i)fix|write|watch|update')
  GROUP BY agent, project, command, runs_tests
  HAVING count(DISTINCT session_id) >= ${min_sessions} AND coalesce(median(duration_ms), 0) <= ${max_seconds} * 1000
  QUALIFY row_number() OVER (PARTITION BY agent, project ORDER BY runs_tests DESC, count(DISTINCT session_id) DESC, command) = 1
), unchecked AS (
  SELECT c.call_id, c.session_id, c.agent, c.project FROM unchecked_work u JOIN call_facts c ON c.call_id = u.edit_id
), often AS (
  SELECT agent, project FROM unchecked GROUP BY agent, project HAVING count(DISTINCT session_id) >= ${min_sessions}
)
SELECT 'unchecked' AS template, 'check' AS subject, o.command AS fix, u.call_id
FROM unchecked u
JOIN often f ON f.agent = u.agent AND f.project = u.project
JOIN own o ON o.agent = u.agent AND o.project = u.project
