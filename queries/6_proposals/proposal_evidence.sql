-- purpose: The calls behind each proposal. A misuse is shown by its message, which a pipe may have
--   hidden in a successful call.
-- view: kept
SELECT DISTINCT p.template, p.subject, p.detail, p.fix, p.amount, c.agent, c.project, c.call_id, c.session_id, c.step_id,
       c.started_at, c.cost_ms AS duration_ms, c.tokens, c.worth, c.tool, c.target, c.command, c.outcome, c.cause,
       c.person_said, c.source_path, c.source_line, coalesce(m.message, c.error) AS error
FROM proposal_calls p
JOIN call_worth c ON c.call_id = p.call_id AND c.project IS NOT NULL
LEFT JOIN (SELECT call_id, min(message) AS message FROM misuses GROUP BY call_id) m ON m.call_id = p.call_id
