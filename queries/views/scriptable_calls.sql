-- purpose: The one-line commands, run in a session's own folder, that a script could stand in for.
SELECT c.call_id, c.session_id, c.thread_id, c.agent, c.project, c.position, c.step, c.outcome, s.family,
       btrim(regexp_replace(c.command, ' 2>&1$', '')) AS command
FROM call_facts c
JOIN shell_calls s ON s.call_id = c.call_id
JOIN all_sessions a ON a.session_id = c.session_id
WHERE c.outcome IN ('ok', 'error', 'timeout') AND c.cwd = a.cwd AND NOT coalesce(c.in_background, false)
  AND NOT s.is_read_only AND NOT s.is_polling AND NOT s.writes
  AND length(c.command) <= 400 AND strpos(c.command, chr(10)) = 0
