-- id: loop.near_duplicate
-- version: 1
-- purpose: Variants of one command, or edits of one file, fail with the same error, step after
--   step, with no edit, wait or message between.
-- threshold: min_repeats = 3, steps that try a variant
-- threshold: max_gap = 3, steps that may lie from one variant to the next
-- order: matters
-- layer: sensors
-- false alarms: Narrowing down a failure on purpose, when the variants print nothing new.
WITH failures AS (
  SELECT a.call_id, a.thread_id, a.position, a.step, a.label, a.input_hash, a.all_changes,
         -- An edit's error goes on to quote its input, which differs between variants.
         concat_ws(' ', a.tool, coalesce(a.family, a.target),
                   CASE WHEN a.action = 'shell' THEN CAST(a.output_hash AS VARCHAR)
                        ELSE split_part(a.error, chr(10), 1) END) AS failure
  FROM attempts a
  LEFT ANTI JOIN alternations t ON t.call_id = a.call_id
  -- A bare exit code says only that a search or a test of a condition found nothing.
  WHERE a.outcome = 'error' AND NOT regexp_like(a.error, '^(Exit code \d+|Error)?\s*$')
), marked AS (
  SELECT *, CASE WHEN all_changes = lag(all_changes) OVER same AND step - lag(step) OVER same <= ${max_gap}
                 THEN 0 ELSE 1 END AS starts_run
  FROM failures
  WINDOW same AS (PARTITION BY thread_id, failure ORDER BY position)
), numbered AS (
  SELECT *, sum(starts_run) OVER (PARTITION BY thread_id, failure ORDER BY position) AS run FROM marked
), runs AS (
  SELECT thread_id, failure, run, first_value(call_id ORDER BY position) AS finding_key,
         first_value(label ORDER BY position) AS label, min(step) AS first_step, count(DISTINCT step) AS steps
  FROM numbered
  GROUP BY thread_id, failure, run
  HAVING count(DISTINCT step) >= ${min_repeats} AND count(DISTINCT input_hash) > 1
)
SELECT r.finding_key, n.call_id, n.step > r.first_step AS is_waste,
       concat(r.label, ' and its variants failed with the same error in ', r.steps, ' steps') AS summary
FROM runs r JOIN numbered n ON n.thread_id = r.thread_id AND n.failure = r.failure AND n.run = r.run
