-- purpose: One row per model request, which is one step unless it has a `kind`. `input_tokens` leaves out cached tokens.
-- view: public, fixed joins
WITH copied AS (
  SELECT r.*, k.agent, k.project, k.source_path, k.thread_id, k.is_in_scope, k.preference
  FROM copies k
  JOIN stored_requests r ON k.reading_id = r.reading_id AND k.session_id = r.session_id
                        AND k.delegate_key = coalesce(r.delegate_id, '')
), repeated AS (
  SELECT request_id FROM stored_requests GROUP BY request_id HAVING count(*) > 1
), ranked AS (
  SELECT c.*, c.output_tokens AS final_output_tokens, 1 AS copy
  FROM repeated r RIGHT ANTI JOIN copied c ON r.request_id = c.request_id
  UNION ALL
  -- A request's lines repeat its usage, and the output count rises to the true one.
  SELECT c.*, max(c.output_tokens) OVER (PARTITION BY c.request_id) AS final_output_tokens,
         CAST(row_number() OVER (
           PARTITION BY c.request_id ORDER BY c.preference, c.output_tokens DESC NULLS LAST, c.source_line) AS BIGINT) AS copy
  FROM repeated r RIGHT SEMI JOIN copied c ON r.request_id = c.request_id
), sizes AS (
  -- Where the counts add up several passes of the model, they are its cost but not its context.
  SELECT event_id, max(TRY_CAST(details['tokens'] AS BIGINT)) AS tokens FROM stored_events WHERE kind = 'context_size' GROUP BY event_id
)
SELECT session_id, request_id, ranked.agent, ranked.project, thread_id,
       delegate_id IS NOT NULL AS is_delegate, started_at, model, input_tokens, cache_read_tokens,
       cache_write_tokens, final_output_tokens AS output_tokens,
       CASE WHEN kind IS NULL THEN coalesce(s.tokens, input_tokens + coalesce(cache_read_tokens, 0) + coalesce(cache_write_tokens, 0))
            END AS context_tokens,
       context_window, stop_reason, source_path, source_line, cache_write_1h_tokens, tier, kind
FROM scope CROSS JOIN (sizes s RIGHT JOIN ranked ON s.event_id = ranked.request_id)
WHERE copy = 1 AND is_in_scope
  AND (since IS NULL OR started_at >= since) AND (until IS NULL OR started_at < until)
