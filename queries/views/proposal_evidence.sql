-- purpose: The calls behind each proposal, with what each cost.
SELECT DISTINCT p.template, p.subject, p.detail, p.fix, p.amount, w.agent, w.project, w.call_id,
       w.session_id, w.step_id, w.started_at, w.duration_ms, w.tokens, w.worth, c.tool, c.target,
       c.command, c.outcome, c.cause, c.person_said, coalesce(m.message, c.error) AS error,
       w.source_path, w.source_line
FROM proposal_calls p
JOIN call_worth w ON w.call_id = p.call_id
JOIN call_facts c ON c.call_id = p.call_id
LEFT JOIN (SELECT call_id, min(message) AS message FROM misuses GROUP BY call_id) m ON m.call_id = p.call_id
WHERE w.project IS NOT NULL
