-- purpose: Each step of each thread, with what a controller could know once it had ended. `repeats` counts
--   the steps so far that made one of its calls with the same result and no change between. A command
--   that outlives its step, as in Codex, counts for the last step that had started when it ended.
WITH repeated AS (
  SELECT call_id, CAST(dense_rank() OVER (PARTITION BY thread_id, input_hash, output_hash, changes ORDER BY step) AS BIGINT) AS repeats
  FROM attempts a
  LEFT SEMI JOIN (SELECT thread_id AS thread, input_hash AS input FROM attempts GROUP BY 1, 2 HAVING count(*) > 1) r
    ON r.thread = a.thread_id AND r.input = a.input_hash
), steps AS (
  SELECT d.session_id, d.thread_id, d.step, min(d.turn) AS turn, min(d.started_at) AS started_at,
         max(r.context_tokens) AS context_tokens, max(r.context_window) AS context_window
  FROM call_effects d
  JOIN call_facts c ON c.call_id = d.call_id
  LEFT JOIN requests r ON r.request_id = c.step_id
  GROUP BY d.session_id, d.thread_id, d.step
), moments AS (
  SELECT thread_id, step, started_at AS moment, CAST(NULL AS VARCHAR) AS call_id FROM steps
  UNION ALL
  SELECT thread_id, NULL, ended_at, call_id FROM call_facts WHERE action = 'shell' AND ended_at IS NOT NULL
), endings AS (
  SELECT call_id, max(step) OVER (PARTITION BY thread_id ORDER BY moment, call_id ROWS UNBOUNDED PRECEDING) AS step FROM moments
), totals AS (
  SELECT d.thread_id, greatest(d.step, e.step) AS step,
         count(*) FILTER (WHERE d.outcome = 'ok') AS successes,
         count(f.call_id) AS failures,
         count(*) FILTER (WHERE f.outcome = 'denied') AS denials, count(*) FILTER (WHERE f.outcome = 'timeout') AS timeouts,
         max(CASE WHEN d.wrote_source THEN 1 ELSE 0 END) AS source_writes,
         max(CASE WHEN k.tests_failed THEN 1 ELSE 0 END) AS test_failures,
         max(CASE WHEN k.runs_tests AND k.passed THEN 1 ELSE 0 END) AS test_passes,
         max(p.repeats) AS repeats
  FROM call_effects d
  LEFT JOIN endings e ON e.call_id = d.call_id
  LEFT JOIN failures f ON f.call_id = d.call_id
  LEFT JOIN checks k ON k.call_id = d.call_id
  LEFT JOIN repeated p ON p.call_id = d.call_id
  GROUP BY 1, 2
)
SELECT s.session_id, s.thread_id, s.step, s.turn, s.started_at, coalesce(successes, 0) AS successes,
       coalesce(failures, 0) AS failures, coalesce(denials, 0) AS denials, coalesce(timeouts, 0) AS timeouts,
       coalesce(source_writes, 0) AS source_writes, coalesce(test_failures, 0) AS test_failures,
       coalesce(test_passes, 0) AS test_passes, coalesce(repeats, 1) AS repeats, s.context_tokens, s.context_window
FROM steps s LEFT JOIN totals t ON t.thread_id = s.thread_id AND t.step = s.step
