-- purpose: Each session's cost by cause, without overlap. `part` is a tool, or the reason for a cache miss. A request that belongs
--   to no context, such as an advisor's, counts as conversation and output.
-- view: kept
WITH compacted AS (
  SELECT DISTINCT p.request_id FROM event_facts e
  JOIN context_pieces p ON p.thread_id = e.thread_id AND e.happened_at BETWEEN p.last_at AND p.started_at
  WHERE e.kind = 'compaction' AND p.starts_era
), shares AS (
  SELECT p.session_id, p.miss,
         unnest(['preamble', CASE WHEN c.request_id IS NULL THEN 'conversation' ELSE 'compaction' END,
                 'cache_miss', CASE WHEN is_repair THEN 'failures' ELSE 'output' END]) AS cause,
         unnest([usd * preamble_share, usd * (1 - preamble_share - tool_share),
                 miss_usd, output_usd + CASE WHEN is_repair THEN input_usd - miss_usd ELSE 0 END]) AS usd
  FROM context_pieces p LEFT JOIN compacted c ON c.request_id = p.request_id
  UNION ALL
  SELECT session_id, NULL, unnest(['conversation', 'output']), unnest([input_usd, output_usd])
  FROM priced_requests WHERE coalesce(context_tokens, 0) <= 0
), parts AS (
  SELECT session_id, cause, CASE WHEN cause = 'cache_miss' THEN miss END AS part, TRY_CAST(round(usd * 1e9) AS BIGINT) AS nanos FROM shares
  UNION ALL SELECT session_id, 'tool_output', tool, nanos FROM carried_outputs
)
SELECT session_id, cause, part, sum(nanos) AS nanos FROM parts WHERE nanos <> 0 GROUP BY session_id, cause, part
