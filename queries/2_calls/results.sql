-- purpose: Each call's result once, from whichever file holds it.
-- view: fixed joins
WITH copied AS (
  SELECT r.call_id, r.ended_at, r.duration_ms, r.is_error, r.exit_code, r.output_head, r.output_tail,
         r.output_bytes, r.output_hash, r.details, k.preference, r.source_line
  FROM copies k
  JOIN stored_results r ON k.reading_id = r.reading_id AND k.session_id = r.session_id
                       AND k.delegate_key = coalesce(r.delegate_id, '')
), winners AS (
  -- Ranking sorts whole rows, so it gets narrow ones, and only those that have a copy.
  SELECT c.call_id, c.preference, c.source_line, count(*) > 1 AS has_twin
  FROM (SELECT call_id FROM stored_results GROUP BY call_id HAVING count(*) > 1) r RIGHT SEMI JOIN copied c ON r.call_id = c.call_id
  GROUP BY c.call_id, c.preference, c.source_line
  QUALIFY row_number() OVER (PARTITION BY c.call_id ORDER BY c.preference, c.source_line) = 1
), chosen AS (
  SELECT c.* FROM winners w
  RIGHT ANTI JOIN copied c ON w.call_id = c.call_id AND (w.has_twin OR w.preference <> c.preference OR w.source_line <> c.source_line)
  UNION ALL
  -- Two ingests at once store one reading twice. Without such twins, the table is not read a second time.
  SELECT c.* FROM (SELECT call_id FROM winners WHERE has_twin) w RIGHT SEMI JOIN copied c ON w.call_id = c.call_id
  QUALIFY row_number() OVER (PARTITION BY c.call_id ORDER BY c.preference, c.source_line) = 1
)
SELECT * EXCLUDE (preference, source_line) FROM chosen
