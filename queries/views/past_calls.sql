-- purpose: The calls that permission rules decide, with what a rule is matched against. A session
--   in a worktree is moved to its project's folder, where the settings are read.
-- threshold: min_open_sessions = 3, sessions that must need an allow rule before it is proposed
-- threshold: min_unused_sessions = 10, sessions that a project needs before its unused rules are proposed for removal
WITH inputs AS (
  SELECT c.call_id, min(s.input_head) AS input
  FROM chosen_calls c
  JOIN stored_calls s ON s.call_id = c.call_id AND s.reading_id = c.reading_id AND s.ordinal = c.ordinal
  WHERE c.action <> 'edit' AND octet_length(s.input_head) < 500
  GROUP BY c.call_id
), homes AS (
  SELECT session_id, CASE WHEN git_root IS NOT NULL AND NOT starts_with(cwd, git_root) THEN cwd END AS worktree
  FROM all_sessions
)
SELECT w.agent, coalesce(w.project, '') AS project, w.call_id, w.session_id, w.step_id, w.started_at,
       w.duration_ms, w.tokens, w.worth, c.tool, c.target, c.command, c.outcome, c.cause, c.person_said,
       CASE WHEN c.outcome = 'denied' THEN left(c.error, 300) END AS error, w.source_path, w.source_line,
       c.path, c.subject, c.cwd, h.worktree, c.permission_mode, c.prompt, i.input
FROM call_worth w
JOIN call_facts c ON c.call_id = w.call_id
JOIN homes h ON h.session_id = c.session_id
LEFT JOIN inputs i ON i.call_id = c.call_id
WHERE c.action <> 'ask'
