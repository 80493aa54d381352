-- id: denial.repeat
-- version: 1
-- purpose: A thread that tries a boundary again soon after it was refused there. Retrying during an
--   outage of the automatic reviewer does not count: the client asks for that.
-- threshold: min_hits = 2, steps in which the boundary is hit
-- threshold: max_gap = 10, steps that may lie from one hit to the next
-- layer: permissions
-- false alarms: A hook or person may have refused one command for two different reasons.
WITH hits AS (
  -- A person who refuses two different edits of a file, or a command that they also allow, is
  -- judging each on its content. Only the very same call is then the same boundary.
  SELECT call_id, thread_id, position, step, cause, refuser, messages,
         CASE WHEN boundary IS NULL OR (cause = 'person' AND (times_run > 0 OR form <> 'command'))
              THEN CAST(input_hash AS VARCHAR) ELSE form || ' ' || boundary END AS boundary_key,
         coalesce(boundary, target, tool) AS name
  FROM boundaries
  WHERE coalesce(subcause, '') <> 'unavailable'
), marked AS (
  SELECT *, CASE WHEN step - lag(step) OVER same <= ${max_gap}
                  -- After a new prompt the retry may be asked for. A person's refusal always brings one.
                  AND (cause = 'person' OR messages = lag(messages) OVER same)
                 THEN 0 ELSE 1 END AS starts_run
  FROM hits
  WHERE boundary_key IS NOT NULL
  WINDOW same AS (PARTITION BY thread_id, cause, boundary_key ORDER BY position)
), numbered AS (
  SELECT *, sum(starts_run) OVER (PARTITION BY thread_id, cause, boundary_key ORDER BY position) AS run FROM marked
), counted AS (
  SELECT *, dense_rank() OVER (PARTITION BY thread_id, cause, boundary_key, run ORDER BY step) AS hit,
         first_value(call_id) OVER (PARTITION BY thread_id, cause, boundary_key, run ORDER BY position) AS finding_key
  FROM numbered
), totals AS (
  SELECT *, max(hit) OVER (PARTITION BY finding_key) AS hits FROM counted
)
SELECT finding_key, call_id, hit > 1 AS is_waste,
       concat('`', left(regexp_replace(name, '\s+', ' ', 'g'), 80), '` was tried ', hits,
              ' times, and stopped each time by ', refuser) AS summary
FROM totals
WHERE hits >= ${min_hits}
