-- purpose: Projects whose work often ends unchecked, each with its own check: the plain command, tests
--   before others, that passed in most sessions in the project's root, within the time limit.
-- threshold: min_sessions = 3, sessions that must end unchecked, and in which the check must have passed
-- threshold: max_seconds = 120, time that the check may usually take
WITH passed AS (
  SELECT agent, project, session_id, duration_ms, runs_tests,
         regexp_replace(command, '( 2>&1)?( \| (head|tail)( -n)? -?\d+)?$', '') AS command
  FROM checks
  WHERE passed AND is_in_root AND NOT coalesce(in_background, false)
), own AS (
  SELECT agent, project, command FROM passed
  WHERE regexp_like(command, '^[\w./:=@ -]+$') AND NOT regexp_like(command, '(?i)fix|write|watch|update')
  GROUP BY agent, project, command, runs_tests
  HAVING count(DISTINCT session_id) >= ${min_sessions} AND coalesce(median(duration_ms), 0) <= ${max_seconds} * 1000
  QUALIFY row_number() OVER (PARTITION BY agent, project ORDER BY runs_tests DESC, count(DISTINCT session_id) DESC, command) = 1
), often AS (
  SELECT agent, project FROM unchecked_work GROUP BY agent, project HAVING count(DISTINCT session_id) >= ${min_sessions}
)
SELECT 'unchecked' AS template, 'check' AS subject, o.command AS fix, u.edit_id AS call_id
FROM unchecked_work u
JOIN often f ON f.agent = u.agent AND f.project = u.project
JOIN own o ON o.agent = u.agent AND o.project = u.project
