-- purpose: The calls behind each proposal. A failure that a pipe hid in a successful call is shown by its message.
-- view: kept
SELECT DISTINCT p.template, p.subject, p.detail, p.fix, p.amount, p.fix_sessions, p.exceptions, p.min_sessions, p.quiet_sessions,
       p.low_nanos, p.usual_nanos, p.high_nanos, TRY_CAST(p.usual_nanos * c.recency / 1000 AS BIGINT) AS saved_worth,
       c.agent, c.project, c.call_id, c.session_id, c.step_id,
       c.started_at, c.cost_ms AS duration_ms, c.output_tokens AS tokens, c.step_nanos, c.worth, c.tool, c.target, c.command, c.outcome, c.cause,
       c.person_said, c.source_path, c.source_line, coalesce(m.message, c.error, s.message) AS error
FROM proposal_calls p
JOIN call_worth c ON c.call_id = p.call_id AND c.project IS NOT NULL
LEFT JOIN (SELECT call_id, min(message) AS message FROM misuses GROUP BY call_id) m ON m.call_id = p.call_id
LEFT JOIN (SELECT DISTINCT call_id, message FROM setbacks) s ON s.call_id = p.call_id
