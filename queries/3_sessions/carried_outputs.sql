-- purpose: What each call's output cost, from the request that first held it to the end of its era.
-- view: fixed joins
SELECT c.call_id, c.session_id, c.agent, c.project, c.tool, c.action, c.target, c.step, c.outcome, c.output_bytes, c.step_nanos,
       TRY_CAST(round(p.usd * p.tool_share * c.output_bytes / p.output_bytes * 1e9) AS BIGINT) AS nanos
FROM (SELECT last_id, usd, tool_share, output_bytes FROM context_pieces WHERE tool_share > 0) p
JOIN call_facts c ON c.request_id = p.last_id
WHERE c.output_bytes > 0
