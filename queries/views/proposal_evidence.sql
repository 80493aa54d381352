-- purpose: The calls behind each proposal. A misuse is shown by its message, which a pipe may have
--   hidden in a successful call.
SELECT DISTINCT p.template, p.subject, p.detail, p.fix, p.amount, i.* EXCLUDE (error),
       coalesce(m.message, i.error) AS error
FROM proposal_calls p
JOIN incidents i ON i.call_id = p.call_id
LEFT JOIN (SELECT call_id, min(message) AS message FROM misuses GROUP BY call_id) m ON m.call_id = p.call_id
