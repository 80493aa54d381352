-- id: denial.burst
-- version: 1
-- purpose: Refusals in several steps that follow closely on each other, whatever their boundaries.
--   One parallel batch is one step. An outage of the automatic reviewer is no boundary.
-- threshold: min_steps = 3, refused steps in a burst
-- threshold: max_gap = 3, steps that may lie from one refusal to the next
-- order: matters
-- layer: permissions
-- false alarms: A person who steers by refusing edits with comments makes a burst that wastes little.
WITH marked AS (
  SELECT call_id, thread_id, position, step,
         CASE WHEN step - lag(step) OVER (PARTITION BY thread_id ORDER BY step, position) <= ${max_gap}
              THEN 0 ELSE 1 END AS starts_burst
  FROM refusals
  WHERE coalesce(subcause, '') <> 'unavailable'
), numbered AS (
  SELECT *, sum(starts_burst) OVER (PARTITION BY thread_id ORDER BY step, position) AS burst FROM marked
), bursts AS (
  SELECT thread_id, burst, first_value(call_id ORDER BY position) AS finding_key, count(*) AS refusals,
         max(step) - min(step) + 1 AS steps
  FROM numbered
  GROUP BY thread_id, burst
  HAVING count(DISTINCT step) >= ${min_steps}
)
SELECT b.finding_key, n.call_id, concat(b.refusals, ' refusals within ', b.steps, ' steps') AS summary
FROM bursts b JOIN numbered n ON n.thread_id = b.thread_id AND n.burst = b.burst
