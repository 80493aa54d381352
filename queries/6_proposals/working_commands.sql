-- purpose: When each program, and each family of commands, last worked in a project. A lesson for
--   all of a person's projects must not contradict this. `session_id` is any one of its sessions.
-- view: kept
WITH families AS (
  SELECT a.agent, s.project, s.program, s.family, max(s.started_at) AS last_at, max(s.session_id) AS session_id
  FROM all_sessions a JOIN successes s ON s.session_id = a.session_id
  WHERE s.started_at IS NOT NULL AND length(s.family) <= 60
  GROUP BY a.agent, s.project, s.program, s.family
)
SELECT agent, project, command, max(last_at) AS last_at, max(session_id) AS session_id
FROM (SELECT *, unnest([program, family]) AS command FROM families)
GROUP BY agent, project, command
