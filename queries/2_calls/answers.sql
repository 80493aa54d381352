-- purpose: Each call that has a result, with what an agent's message rules read.
-- view: inline
SELECT c.call_id, c.agent, c.tool, c.action, c.timeout_ms, c.in_background, c.sandbox, c.is_escalated,
       r.is_error, r.exit_code, r.details, r.output_head, r.ended_at, r.duration_ms AS stated_ms, r.output_bytes, r.output_hash,
       concat(r.output_head, r.output_tail) AS text,
       (CAST(r.ended_at AS BIGINT) - CAST(c.started_at AS BIGINT)) / 1000 AS duration_ms
FROM chosen_calls c
JOIN results r ON r.call_id = c.call_id
