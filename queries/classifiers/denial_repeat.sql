-- id: denial.repeat
-- version: 1
-- purpose: A thread that tries a boundary again after it was refused there.
-- threshold: min_hits = 2, steps in which the boundary is hit
-- false alarms: A hook or person may have refused one command for two different reasons.
WITH hits AS (
  -- A person who refuses two different edits of a file, or a command that they also allow, is
  -- judging each on its content. Only the very same call is then the same boundary.
  SELECT call_id, thread_id, position, step, cause, refuser,
         CASE WHEN boundary IS NULL OR (cause = 'person' AND (times_run > 0 OR form <> 'command'))
              THEN CAST(input_hash AS VARCHAR) ELSE form || ' ' || boundary END AS boundary_key,
         coalesce(boundary, target, tool) AS name
  FROM boundaries
), counted AS (
  SELECT *, dense_rank() OVER (PARTITION BY thread_id, cause, boundary_key ORDER BY step) AS hit,
         first_value(call_id) OVER (PARTITION BY thread_id, cause, boundary_key ORDER BY position) AS finding_key
  FROM hits
  WHERE boundary_key IS NOT NULL
), totals AS (
  SELECT *, max(hit) OVER (PARTITION BY finding_key) AS hits FROM counted
)
SELECT finding_key, call_id, hit > 1 AS is_waste,
       concat('`', left(regexp_replace(name, '\s+', ' ', 'g'), 80), '` was tried ', hits,
              ' times, and stopped each time by ', refuser) AS summary
FROM totals
WHERE hits >= ${min_hits}
