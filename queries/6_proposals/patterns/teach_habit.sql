-- purpose: A family of slips that one habit prevents, in a good part of a project's sessions.
-- threshold: min_sessions = 5, sessions that must make the slip
-- threshold: min_share = 0.1, share of the sessions that use such a tool which must make it
WITH slips AS (
  SELECT call_id, session_id, agent, project, action, family FROM failures
  WHERE family IN ('unread_file', 'stale_file', 'edit_mismatch', 'directory')
), users AS (
  SELECT agent, project, action, count(DISTINCT session_id) AS sessions FROM call_facts GROUP BY agent, project, action
), habits AS (
  SELECT s.agent, s.project, s.action, s.family
  FROM slips s JOIN users u ON u.agent = s.agent AND u.project = s.project AND u.action = s.action
  GROUP BY s.agent, s.project, s.action, s.family, u.sessions
  HAVING count(DISTINCT s.session_id) >= greatest(${min_sessions}, ${min_share} * u.sessions)
)
SELECT 'habit' AS template, s.family AS subject, s.call_id
FROM slips s
JOIN habits h ON h.agent = s.agent AND h.project = s.project AND h.action = s.action AND h.family = s.family
