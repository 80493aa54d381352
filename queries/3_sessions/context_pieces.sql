-- purpose: What the tokens that each request added to its context cost in all: their own price, and their share of each later
--   request of the era. A request after a failed call pays for nothing of this, since all of it is put down to the failure.
--   `tool_share` is the part of the new tokens that the last step's outputs make up.
-- threshold: bytes_per_token = 3.0, bytes of a tool's output that make a token
-- view: fixed joins
WITH steps AS (
  SELECT request_id, sum(output_bytes) AS output_bytes, bool_or(outcome IN ('error', 'denied', 'timeout')) AS has_failed,
         bool_or(tool IN ('ToolSearch', 'tool_search')) AS loads_tools
  FROM call_facts GROUP BY request_id
), joined AS (
  SELECT c.*, s.output_bytes, coalesce(s.has_failed, false) AS is_repair, s.loads_tools,
         sum(c.new_tokens) OVER (PARTITION BY c.thread_id, c.era ORDER BY c.number ROWS UNBOUNDED PRECEDING) - c.new_tokens AS earlier_tokens
  FROM steps s RIGHT JOIN context_steps c ON s.request_id = c.last_id
), rated AS (
  SELECT *, CASE WHEN is_repair OR held_tokens = 0 THEN 0 ELSE held_usd / earlier_tokens END AS rate FROM joined
)
SELECT session_id, request_id, thread_id, last_id, number, started_at, last_at, held_tokens = 0 AS starts_era, is_repair, output_bytes,
       input_usd, output_usd, miss_usd, CASE WHEN miss = 'other' AND loads_tools THEN 'tool_change' ELSE miss END AS miss,
       CASE WHEN is_repair THEN 0 ELSE input_usd - miss_usd - held_usd END
         + new_tokens * (sum(rate) OVER (PARTITION BY thread_id, era)
                         - sum(rate) OVER (PARTITION BY thread_id, era ORDER BY number ROWS UNBOUNDED PRECEDING)) AS usd,
       CASE WHEN held_tokens = 0 THEN least(CAST(preamble_tokens AS DOUBLE) / context_tokens, 1) ELSE 0 END AS preamble_share,
       CASE WHEN held_tokens > 0 AND new_tokens > 0 THEN least(coalesce(output_bytes, 0) / greatest(${bytes_per_token}, 0.1) / new_tokens, 1)
            ELSE 0 END AS tool_share
FROM rated
