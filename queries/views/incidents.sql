-- purpose: Each call of a project as evidence for a proposal: what happened, and what it cost.
-- view: inline
SELECT w.agent, w.project, w.call_id, w.session_id, w.step_id, w.started_at, w.duration_ms,
       w.tokens, w.worth, c.tool, c.target, c.command, c.outcome,
       c.cause, c.person_said, c.error, w.source_path, w.source_line
FROM call_worth w JOIN call_facts c ON c.call_id = w.call_id
WHERE w.project IS NOT NULL
