-- purpose: A cap on the output of commands. Claude Code turns a longer output into a preview of 2,200 characters and a file. At best
--   that is all that the agent needs, and at worst it reads the file in one more step. It is taken to do so half the time.
-- threshold: min_sessions = 3, sessions that must have such an output
-- threshold: min_share = 0.01, share of the project's cost that it must usually save
-- threshold: max_characters = 8000, the cap
WITH capped AS (
  SELECT o.call_id, o.session_id, o.agent, o.project, s.project_nanos, -coalesce(o.step_nanos, 0) AS low_nanos,
         CAST(o.nanos * (1 - 2200.0 / o.output_bytes) AS BIGINT) AS high_nanos
  FROM costly_outputs o JOIN priced_sessions s ON s.session_id = o.session_id
  WHERE o.action = 'shell' AND o.outcome = 'ok' AND o.output_bytes > ${max_characters}
), worthwhile AS (
  SELECT agent, project FROM capped GROUP BY agent, project
  HAVING count(DISTINCT session_id) >= ${min_sessions} AND sum(low_nanos + high_nanos) / 2 >= ${min_share} * min(project_nanos)
)
SELECT 'cap_output' AS template, 'commands' AS subject, '${max_characters}' AS fix, c.call_id, c.low_nanos,
       (c.low_nanos + c.high_nanos) / 2 AS usual_nanos, c.high_nanos
FROM worthwhile w JOIN capped c ON c.agent = w.agent AND c.project = w.project
