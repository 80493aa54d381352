-- id: loop.failing
-- version: 1
-- purpose: The same call fails in the same way, step after step, with no edit, wait or message between.
-- threshold: min_repeats = 3, steps that make the call
-- order: matters
-- layer: sensors
-- false alarms: Waiting for something outside the session, by a command that is not known as a poll.
SELECT first_call_id AS finding_key, call_id, attempt > 1 AS is_waste,
       concat(label, ' failed in the same way ', attempts, ' times, with nothing changed between') AS summary
FROM repeats
WHERE outcome IN ('error', 'timeout') AND attempts >= ${min_repeats}
