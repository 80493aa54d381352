-- id: loop.same_output
-- version: 1
-- purpose: The same call gives the same output, and no failure, step after step, with no edit, wait or
--   message between. A pipe often hides a failure in these.
-- threshold: min_repeats = 3, steps that make the call
-- order: matters
-- layer: sensors
-- false alarms: A test that is run again on purpose, to see whether it is flaky.
SELECT first_call_id AS finding_key, call_id, attempt > 1 AS is_waste,
       concat(label, ' gave the same output ', attempts, ' times, with nothing changed between') AS summary
FROM repeats
WHERE outcome IN ('ok', 'unknown') AND attempts >= ${min_repeats}
  -- Other tools, and commands that write, may be repeated for their effect.
  AND (action IN ('read', 'search', 'fetch', 'edit') OR (action = 'shell' AND NOT writes))
