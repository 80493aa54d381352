-- purpose: Long commands, and runs of three commands, that many sessions type again and that work.
--   A run's evidence is its second and third call: the steps that a script would spare.
-- threshold: min_sessions = 3, sessions in which the command or run must work
-- threshold: min_times = 5, times that it must work
-- threshold: min_length = 80, characters from which one command is long
-- threshold: min_success = 0.8, share of a long command's calls that must succeed
WITH long_ones AS (
  SELECT agent, project, command FROM scriptable_calls
  WHERE length(command) >= ${min_length}
  GROUP BY agent, project, command
  HAVING count(DISTINCT CASE WHEN outcome = 'ok' THEN session_id END) >= ${min_sessions}
     AND count(*) FILTER (WHERE outcome = 'ok') >= greatest(${min_times}, round(${min_success} * count(*), 9))
), runs AS (
  SELECT a.agent, a.project, a.session_id, b.call_id AS second_id, c.call_id AS third_id,
         concat_ws(chr(10), a.command, b.command, c.command) AS script,
         concat_ws(chr(10), a.family, b.family, c.family) AS families,
         array_to_string(array_sort(make_array(a.family, b.family, c.family)), chr(10)) AS members
  FROM scriptable_calls a
  JOIN scriptable_calls b ON b.thread_id = a.thread_id AND b.position = a.position + 1 AND b.step > a.step
  JOIN scriptable_calls c ON c.thread_id = a.thread_id AND c.position = a.position + 2 AND c.step > b.step
  WHERE a.outcome = 'ok' AND b.outcome = 'ok' AND c.outcome = 'ok'
    AND a.command <> b.command AND b.command <> c.command AND a.command <> c.command
), usual_runs AS (
  SELECT agent, project, script
  FROM (SELECT agent, project, members, script, count(*) AS times FROM runs
        GROUP BY agent, project, members, script
        HAVING count(DISTINCT session_id) >= ${min_sessions} AND count(*) >= ${min_times})
  -- The same commands in another order are the same habit.
  QUALIFY row_number() OVER (PARTITION BY agent, project, members ORDER BY times DESC, script) = 1
)
SELECT 'long_command' AS template, c.command AS subject, c.family AS detail, c.call_id
FROM long_ones l JOIN scriptable_calls c ON c.agent = l.agent AND c.project = l.project AND c.command = l.command
WHERE c.outcome = 'ok'
UNION ALL
SELECT 'sequence', r.script, r.families, unnest(make_array(r.second_id, r.third_id))
FROM usual_runs u JOIN runs r ON r.agent = u.agent AND r.project = u.project AND r.script = u.script
