-- purpose: Stretches of a thread in one mode of work. Each turn is cut into windows, each window gets a mode
--   by what its calls touched, and neighbours of one mode are joined.
-- threshold: window_steps = 10, steps in a window
-- threshold: max_seconds = 300, time from one call to the next that still counts as work
-- view: public
WITH timed AS (
  SELECT d.*, c.shows_success, (d.step - min(d.step) OVER (PARTITION BY d.thread_id, d.turn)) / greatest(${window_steps}, 1) AS block,
         CAST(coalesce(lead(d.started_at) OVER (PARTITION BY d.thread_id, d.turn ORDER BY d.position), c.ended_at) AS BIGINT)
           - CAST(d.started_at AS BIGINT) AS micros
  FROM call_effects d JOIN call_facts c ON c.call_id = d.call_id
), windows AS (
  SELECT session_id, thread_id, agent, project, min(step) AS first_step, max(step) AS last_step, min(position) AS position,
         count(*) AS calls, count(*) FILTER (WHERE shows_success) AS calls_with_outcome,
         count(*) FILTER (WHERE shows_success AND outcome IN ('error', 'denied', 'timeout')) AS failed_calls,
         sum(CASE WHEN micros > ${max_seconds} * 1000000 THEN ${max_seconds} * 1000000 WHEN micros >= 0 THEN micros END) AS micros,
         CASE WHEN bool_or(wrote_tests) AND bool_or(wrote_source) THEN 'mixed'
              WHEN bool_or(wrote_tests) THEN 'test_development'
              WHEN bool_or(wrote_source) THEN 'implementation'
              WHEN bool_or(wrote_others OR commits) THEN 'other'
              WHEN bool_or(runs) THEN 'debug'
              WHEN bool_or(only_reads) AND NOT bool_or(action IN ('shell', 'other', 'edit') AND NOT only_reads) THEN 'review'
              ELSE 'other' END AS mode
  FROM timed
  GROUP BY session_id, thread_id, agent, project, turn, block
), marked AS (
  SELECT *, CASE WHEN mode = lag(mode) OVER (PARTITION BY thread_id ORDER BY position) THEN 0 ELSE 1 END AS is_new FROM windows
), numbered AS (
  SELECT *, sum(is_new) OVER (PARTITION BY thread_id ORDER BY position) AS stretch FROM marked
)
SELECT session_id, thread_id, agent, project, stretch, mode, min(first_step) AS first_step, max(last_step) AS last_step,
       sum(calls) AS calls, sum(calls_with_outcome) AS calls_with_outcome, sum(failed_calls) AS failed_calls,
       (sum(micros) + 500000) / 1000000 AS seconds
FROM numbered
GROUP BY session_id, thread_id, agent, project, stretch, mode
