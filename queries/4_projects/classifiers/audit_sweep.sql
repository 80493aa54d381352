-- id: audit.sweep
-- version: 1
-- purpose: One turn wrote far more of a project's files than its other turns do, a few at a time.
-- threshold: min_files = 20, files that the turn must write
-- threshold: min_ratio = 5.0, times the mean of the project's other turns that write
-- threshold: min_turns = 10, other turns that the project needs, to have a usual size
-- status: harmless
-- layer: sensors
-- false alarms: A large task that was asked for.
WITH sizes AS (
  SELECT project, session_id, turn, count(DISTINCT file) AS files, count(DISTINCT call_id) AS calls,
         first_value(call_id ORDER BY place) AS finding_key
  FROM writes WHERE project IS NOT NULL GROUP BY project, session_id, turn
), compared AS (
  SELECT *, count(*) OVER (PARTITION BY project) - 1 AS others, sum(files) OVER (PARTITION BY project) - files AS other_files
  FROM sizes
)
SELECT s.finding_key, w.call_id, false AS is_waste,
       concat('One turn wrote ', s.files, ' files in ', s.calls, ' calls; the project''s other turns write ',
              (s.other_files + s.others / 2) / s.others, ' on average') AS summary
FROM (SELECT * FROM compared
      WHERE files >= ${min_files} AND calls * 2 >= files AND others >= greatest(${min_turns}, 1)
        AND files * others >= ${min_ratio} * other_files) s
JOIN writes w ON w.session_id = s.session_id AND w.turn = s.turn
