-- purpose: What followed each firing, before a person next spoke. The agent recovered unaided if its tests
--   then passed (`debug`); if no later request of the thread overflowed (`compact`); and otherwise if it made a run of clean
--   steps, or ended its turn on one. A clean step has no failure and no repeat.
-- threshold: horizon_steps = 20, steps after a firing whose failures are counted
-- threshold: clean_steps = 5, clean steps in a row that are a recovery
WITH steps AS (
  SELECT *, step - coalesce(max(CASE WHEN failures > 0 OR repeats > 1 THEN step END) OVER (PARTITION BY thread_id ORDER BY step), 0) AS clean_run,
         step = max(step) OVER (PARTITION BY thread_id, turn) AS ends_turn
  FROM step_facts
), overflows AS (
  SELECT thread_id, max(happened_at) AS last_at FROM context_peaks WHERE kind = 'overflow' GROUP BY thread_id
)
SELECT f.rule, f.session_id, f.thread_id, f.step, f.started_at,
       count(*) FILTER (WHERE s.step - f.step <= ${horizon_steps}) AS later_steps,
       count(*) FILTER (WHERE s.step - f.step <= ${horizon_steps} AND s.clean_run = 0) AS wasted_steps,
       CASE f.rule WHEN 'debug' THEN coalesce(bool_or(s.test_passes > 0 AND s.test_failures = 0), false)
                   WHEN 'compact' THEN coalesce(max(o.last_at) < f.started_at, max(o.thread_id) IS NULL)
                   ELSE coalesce(bool_or(least(s.clean_run, s.step - f.step) >= ${clean_steps} AND s.step IS NOT NULL
                                         OR (s.ends_turn AND s.clean_run > 0)), false) END AS recovered
FROM controller f
LEFT JOIN steps s ON s.thread_id = f.thread_id AND s.turn = f.turn AND s.step > f.step
LEFT JOIN overflows o ON o.thread_id = f.thread_id
GROUP BY f.rule, f.session_id, f.thread_id, f.step, f.started_at
