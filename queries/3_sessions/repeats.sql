-- purpose: Runs of one call with one result, and nothing between that could have changed it.
-- threshold: max_gap = 5, steps that may lie from one repeat to the next
WITH repeated AS (
  -- A window keeps state for each partition, so calls that were made once are dropped first.
  SELECT thread_id, input_hash FROM attempts GROUP BY thread_id, input_hash HAVING count(*) > 1
), marked AS (
  SELECT a.*,
         CASE WHEN (a.output_hash = lag(a.output_hash) OVER same_call OR a.subcause = 'unchanged')
               AND a.outcome = lag(a.outcome) OVER same_call
               AND a.changes = lag(a.changes) OVER same_call
               AND a.step - lag(a.step) OVER same_call <= ${max_gap}
              THEN 0 ELSE 1 END AS starts_run
  FROM attempts a
  JOIN repeated r ON r.thread_id = a.thread_id AND r.input_hash = a.input_hash
  LEFT ANTI JOIN alternations t ON t.call_id = a.call_id
  WINDOW same_call AS (PARTITION BY a.thread_id, a.input_hash ORDER BY a.position)
), numbered AS (
  SELECT *, sum(starts_run) OVER (PARTITION BY thread_id, input_hash ORDER BY position) AS run
  FROM marked
), runs AS (
  SELECT *, first_value(call_id) OVER whole_run AS first_call_id,
         dense_rank() OVER (PARTITION BY thread_id, input_hash, run ORDER BY step) AS attempt
  FROM numbered
  WINDOW whole_run AS (PARTITION BY thread_id, input_hash, run ORDER BY position)
)
SELECT call_id, first_call_id, label, action, outcome, output_bytes, is_read_only, writes, attempt,
       max(attempt) OVER (PARTITION BY first_call_id) AS attempts
FROM runs
