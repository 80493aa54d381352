-- purpose: Each call's result once, from whichever file holds it.
WITH ranked AS (
  SELECT r.call_id, r.ended_at, r.duration_ms, r.is_error, r.exit_code, r.output_head, r.output_tail,
         r.output_bytes, r.output_hash, r.details,
         row_number() OVER (PARTITION BY r.call_id ORDER BY k.preference, r.source_line) AS copy
  FROM copies k
  JOIN stored_results r ON k.reading_id = r.reading_id AND k.session_id = r.session_id
                       AND k.delegate_key = coalesce(r.delegate_id, '')
)
SELECT * EXCLUDE (copy) FROM ranked WHERE copy = 1
