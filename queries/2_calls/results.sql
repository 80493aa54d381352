-- purpose: Each call's result once, from whichever file holds it.
-- view: fixed joins
WITH copied AS (
  SELECT r.call_id, r.ended_at, r.duration_ms, r.is_error, r.exit_code, r.output_head, r.output_tail,
         r.output_bytes, r.output_hash, r.details, k.preference, r.source_line
  FROM copies k
  JOIN stored_results r ON k.reading_id = r.reading_id AND k.session_id = r.session_id
                       AND k.delegate_key = coalesce(r.delegate_id, '')
), repeated AS (
  SELECT call_id FROM stored_results GROUP BY call_id HAVING count(*) > 1
), ranked AS (
  -- Ranking sorts whole rows, so only those that have a copy are ranked.
  SELECT c.*, row_number() OVER (PARTITION BY c.call_id ORDER BY c.preference, c.source_line) AS copy
  FROM repeated r RIGHT SEMI JOIN copied c ON r.call_id = c.call_id
)
SELECT c.* EXCLUDE (preference, source_line) FROM repeated r RIGHT ANTI JOIN copied c ON r.call_id = c.call_id
UNION ALL
SELECT * EXCLUDE (preference, source_line, copy) FROM ranked WHERE copy = 1
