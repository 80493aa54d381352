-- purpose: One row per model request, which is one step. `input_tokens` leaves out cached tokens.
-- view: public
WITH ranked AS (
  SELECT r.*, k.agent, k.project, k.source_path, k.thread_id, k.is_in_scope,
         -- A request's lines repeat its usage, and the output count rises to the true one.
         max(r.output_tokens) OVER (PARTITION BY r.request_id) AS final_output_tokens,
         row_number() OVER (
           PARTITION BY r.request_id
           ORDER BY k.preference, r.output_tokens DESC NULLS LAST, r.source_line) AS copy
  FROM copies k
  JOIN stored_requests r ON k.reading_id = r.reading_id AND k.session_id = r.session_id
                        AND k.delegate_key = coalesce(r.delegate_id, '')
)
SELECT session_id, request_id, ranked.agent, ranked.project, thread_id,
       delegate_id IS NOT NULL AS is_delegate, started_at, model, input_tokens, cache_read_tokens,
       cache_write_tokens, final_output_tokens AS output_tokens,
       input_tokens + coalesce(cache_read_tokens, 0) + coalesce(cache_write_tokens, 0) AS context_tokens,
       context_window, stop_reason, source_path, source_line
FROM ranked CROSS JOIN scope
WHERE copy = 1 AND is_in_scope
  AND (since IS NULL OR started_at >= since) AND (until IS NULL OR started_at < until)
