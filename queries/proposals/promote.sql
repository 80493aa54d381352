-- purpose: Runs of three commands in one folder that many sessions type again, and that work. A run's
--   evidence is its second and third call: the steps that a script would spare.
-- threshold: min_sessions = 3, sessions in which the run must work
-- threshold: min_times = 5, times that it must work
-- retired: min_length, min_success
WITH runs AS (
  SELECT a.agent, a.project, a.session_id, b.call_id AS second_id, c.call_id AS third_id,
         concat_ws(chr(10), 'cd ' || nullif(a.folder, ''), a.command, b.command, c.command) AS script,
         concat_ws(chr(10), a.family, b.family, c.family) AS families,
         a.folder || array_to_string(array_sort(make_array(a.family, b.family, c.family)), chr(10)) AS members
  FROM scriptable_calls a
  JOIN scriptable_calls b ON b.thread_id = a.thread_id AND b.position = a.position + 1 AND b.step > a.step
  JOIN scriptable_calls c ON c.thread_id = a.thread_id AND c.position = a.position + 2 AND c.step > b.step
  WHERE a.folder = b.folder AND b.folder = c.folder
    AND a.command <> b.command AND b.command <> c.command AND a.command <> c.command
), usual_runs AS (
  SELECT agent, project, script
  FROM (SELECT agent, project, members, script, count(*) AS times FROM runs
        GROUP BY agent, project, members, script
        HAVING count(DISTINCT session_id) >= ${min_sessions} AND count(*) >= ${min_times})
  -- The same commands in another order are the same habit.
  QUALIFY row_number() OVER (PARTITION BY agent, project, members ORDER BY times DESC, script) = 1
)
SELECT 'sequence' AS template, r.script AS subject, r.families AS detail, unnest(make_array(r.second_id, r.third_id)) AS call_id
FROM usual_runs u JOIN runs r ON r.agent = u.agent AND r.project = u.project AND r.script = u.script
