-- purpose: The calls whose output filled a context: those since the thread's previous compaction.
--   A `peak` is an automatic compaction, an overflow error, or a request near the window.
WITH starts AS (
  SELECT p.peak_id, max(e.happened_at) AS after_at, max(e.ordinal) AS after_ordinal
  FROM context_peaks p
  JOIN event_facts e ON e.thread_id = p.thread_id AND e.kind = 'compaction'
               AND coalesce(e.happened_at < p.happened_at, e.ordinal < p.ordinal)
  GROUP BY p.peak_id
)
SELECT p.peak_id, p.kind, c.call_id, c.output_bytes,
       row_number() OVER (PARTITION BY p.peak_id ORDER BY c.output_bytes DESC, c.position) AS size_rank,
       sum(c.output_bytes) OVER (PARTITION BY p.peak_id) AS all_output_bytes
FROM context_peaks p
LEFT JOIN starts s ON s.peak_id = p.peak_id
JOIN call_facts c ON c.thread_id = p.thread_id
WHERE c.output_bytes > 0
  AND coalesce(c.started_at <= p.happened_at, c.ordinal <= p.ordinal, true)
  AND coalesce(c.started_at > s.after_at, c.ordinal > s.after_ordinal, true)
