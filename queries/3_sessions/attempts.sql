-- purpose: The calls that a loop could be made of. Excludes polls, notes, and denied or cancelled calls.
SELECT c.call_id, c.session_id, c.thread_id, c.position, c.step, c.tool, c.action, c.target, c.outcome, c.subcause,
       c.error, c.input_hash, c.output_hash, c.output_bytes, s.family, s.is_read_only, s.writes,
       p.changes, p.all_changes, p.messages,
       c.tool || coalesce(' `' || left(regexp_replace(c.target, '\s\s+|[^\S ]', ' ', 'g'), 80) || '`', '') AS label
FROM call_facts c
JOIN progress p ON p.call_id = c.call_id
LEFT JOIN shell_calls s ON s.call_id = c.call_id
WHERE (c.outcome IN ('ok', 'error', 'timeout') OR c.subcause = 'no_status')
  AND c.input_hash IS NOT NULL AND c.output_hash IS NOT NULL
  AND c.action NOT IN ('wait', 'ask') AND NOT coalesce(c.in_background, false)
  AND NOT (c.action = 'note' AND c.outcome IN ('ok', 'unknown'))
  -- A poll that fails because it was mistyped is no longer waiting for anything.
  AND NOT coalesce(s.is_polling AND (s.sleeps OR NOT regexp_like(coalesce(c.error, ''), '(?i)usage:|unknown (flag|option|command)|command not found')), false)
  AND NOT (c.action = 'read' AND regexp_like(coalesce(c.path, ''), '\.(log|out|output)$'))
