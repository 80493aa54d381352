-- purpose: What each session cost, by day and model. Money is summed in `nanos`, billionths of a dollar, since a sum of floats
--   depends on its order.
-- view: kept
SELECT session_id, agent, project, CAST(CAST(started_at AS DATE) AS VARCHAR) AS day, model, count(*) AS requests,
       sum(input_tokens) AS input_tokens, sum(cache_read_tokens) AS cache_read_tokens, sum(cache_write_tokens) AS cache_write_tokens,
       sum(output_tokens) AS output_tokens, sum(TRY_CAST(round(usd * 1e9) AS BIGINT)) AS nanos, count(*) - count(usd) AS unpriced_requests
FROM costs
GROUP BY 1, 2, 3, 4, 5
