-- purpose: Three different commands that worked one after the other, in one folder and in steps of their own.
-- view: kept
SELECT a.agent, a.project, a.session_id, b.call_id AS second_id, c.call_id AS third_id,
       concat_ws(chr(10), 'cd ' || nullif(a.folder, ''), a.command, b.command, c.command) AS script,
       concat_ws(chr(10), a.family, b.family, c.family) AS families,
       a.folder || array_to_string(array_sort(make_array(a.family, b.family, c.family)), chr(10)) AS members
FROM scriptable_calls a
JOIN scriptable_calls b ON b.thread_id = a.thread_id AND b.position = a.position + 1 AND b.step > a.step
JOIN scriptable_calls c ON c.thread_id = a.thread_id AND c.position = a.position + 2 AND c.step > b.step
WHERE a.folder = b.folder AND b.folder = c.folder
  AND a.command <> b.command AND b.command <> c.command AND a.command <> c.command
