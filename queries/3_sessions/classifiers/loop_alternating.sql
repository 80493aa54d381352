-- id: loop.alternating
-- version: 1
-- purpose: Two calls take turns and each gives the result that it gave before, as when an edit is
--   made and taken back. Its threshold is `alternations.min_cycles`.
-- order: matters
-- layer: sensors
-- false alarms: Stepping through something with two commands whose output does not show the position.
WITH pairs AS (
  SELECT thread_id, first_position, count(*) AS calls,
         max(CASE WHEN turn = 0 THEN call_id END) AS finding_key,
         max(CASE WHEN turn = 0 THEN label END) AS one, max(CASE WHEN turn = 1 THEN label END) AS other
  FROM alternations
  GROUP BY thread_id, first_position
)
SELECT p.finding_key, a.call_id, a.turn > 1 AS is_waste,
       concat(p.one, ' and ', p.other, ' took turns for ', p.calls, ' calls, with the same results') AS summary
FROM pairs p JOIN alternations a ON a.thread_id = p.thread_id AND a.first_position = p.first_position
