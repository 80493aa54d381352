-- purpose: Runs of three commands in one folder that many sessions type again, and that work. A run's
--   evidence is its second and third call: the steps that a script would spare. A run that the agent more often
--   types as one call needs none.
-- threshold: min_sessions = 3, sessions in which the run must work
-- threshold: min_times = 5, times that it must work
-- retired: min_length, min_success
WITH frequent AS (
  SELECT agent, project, script, times, row_number() OVER (PARTITION BY agent, project ORDER BY times DESC, script) AS place
  FROM (SELECT agent, project, members, script, count(*) AS times FROM command_runs
        GROUP BY agent, project, members, script
        HAVING count(DISTINCT session_id) >= ${min_sessions} AND count(*) >= ${min_times})
  -- The same commands in another order are the same habit.
  QUALIFY row_number() OVER (PARTITION BY agent, project, members ORDER BY times DESC, script) = 1
), lines AS (
  SELECT agent, project, place, unnest(string_to_array(script, chr(10))) AS line FROM frequent
), lookalikes AS (
  -- Two scripts that differ in one command would only have to be told apart.
  SELECT a.agent, a.project, a.place
  FROM lines a JOIN lines b ON b.agent = a.agent AND b.project = a.project AND b.line = a.line AND b.place < a.place
  WHERE NOT starts_with(a.line, 'cd ')
  GROUP BY a.agent, a.project, a.place, b.place HAVING count(*) >= 2
), chained AS (
  SELECT f.agent, f.project, f.place
  FROM frequent f JOIN call_facts c ON c.agent = f.agent AND c.project = f.project
  WHERE c.action = 'shell' AND strpos(c.command, replace(f.script, chr(10), ' && ')) > 0
  GROUP BY f.agent, f.project, f.place HAVING count(*) > max(f.times)
), usual_runs AS (
  SELECT f.* FROM frequent f
  LEFT ANTI JOIN (SELECT * FROM lookalikes UNION ALL SELECT * FROM chained) v ON v.agent = f.agent AND v.project = f.project AND v.place = f.place
)
SELECT 'sequence' AS template, r.script AS subject, r.families AS detail, unnest(make_array(r.second_id, r.third_id)) AS call_id
FROM usual_runs u JOIN command_runs r ON r.agent = u.agent AND r.project = u.project AND r.script = u.script
