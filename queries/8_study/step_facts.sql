-- purpose: Each step of each thread, with what a controller could know once it had ended. `repeats` counts
--   the steps so far that made one of its calls with the same result and no change between.
WITH repeated AS (
  SELECT call_id, CAST(dense_rank() OVER (PARTITION BY thread_id, input_hash, output_hash, changes ORDER BY step) AS BIGINT) AS repeats
  FROM attempts a
  LEFT SEMI JOIN (SELECT thread_id AS thread, input_hash AS input FROM attempts GROUP BY 1, 2 HAVING count(*) > 1) r
    ON r.thread = a.thread_id AND r.input = a.input_hash
)
SELECT d.session_id, d.thread_id, d.step, min(d.turn) AS turn, min(d.started_at) AS started_at,
       count(*) FILTER (WHERE d.outcome = 'ok') AS successes,
       count(f.call_id) AS failures,
       count(*) FILTER (WHERE f.outcome = 'denied') AS denials, count(*) FILTER (WHERE f.outcome = 'timeout') AS timeouts,
       max(CASE WHEN d.wrote_source THEN 1 ELSE 0 END) AS source_writes,
       max(CASE WHEN k.tests_failed THEN 1 ELSE 0 END) AS test_failures,
       max(CASE WHEN k.runs_tests AND k.passed THEN 1 ELSE 0 END) AS test_passes,
       coalesce(max(p.repeats), 1) AS repeats, max(r.context_tokens) AS context_tokens, max(r.context_window) AS context_window
FROM call_effects d
JOIN call_facts c ON c.call_id = d.call_id
LEFT JOIN failures f ON f.call_id = d.call_id
LEFT JOIN checks k ON k.call_id = d.call_id
LEFT JOIN repeated p ON p.call_id = d.call_id
LEFT JOIN requests r ON r.request_id = c.step_id
GROUP BY d.session_id, d.thread_id, d.step
