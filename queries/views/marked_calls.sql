-- purpose: What each call set out to do (`action:`, `runs:`, `command:`) and how it went wrong, with
--   no threshold, so that a change can be measured on the sessions after it.
WITH marks (call_id, mark) AS (
  SELECT call_id, 'action:' || action FROM call_facts
  UNION SELECT call_id, 'runs:' || family FROM shell_parts
  UNION SELECT call_id, 'runs:' || split_part(line, ' ', 1) FROM shell_parts
  UNION SELECT call_id, 'command:' || btrim(regexp_replace(command, ' 2>&1$', '')) FROM call_facts WHERE length(command) <= 400
  UNION SELECT call_id, 'mistake:' || mistake FROM mistakes
  UNION SELECT call_id, 'refused:' || boundary FROM boundaries WHERE boundary IS NOT NULL
  UNION SELECT call_id, 'refused:' || subcause FROM boundaries WHERE cause = 'guard' AND subcause IS NOT NULL
  UNION SELECT call_id, 'family:' || family FROM failures
  UNION SELECT call_id, 'refused' FROM boundaries
  UNION SELECT next_id, 'route:' || effect FROM detours
  UNION SELECT edit_id, 'unchecked' FROM unchecked_work
  UNION SELECT call_id, 'wrote:' || actor FROM delegate_writes
  UNION SELECT c.call_id, 'actor:' || a.actor FROM actors a JOIN call_facts c ON c.thread_id = a.thread_id
  UNION SELECT call_id, 'timeout' FROM call_facts WHERE outcome = 'timeout' AND action = 'shell'
  UNION SELECT call_id, 'large:' || subject FROM large_outputs WHERE subject IS NOT NULL
)
SELECT c.agent, c.project, c.call_id, c.session_id, s.started_at AS session_started_at, c.started_at,
       c.client_version, r.model, m.marks
FROM (SELECT call_id, array_sort(array_agg(mark)) AS marks FROM marks GROUP BY call_id) m
JOIN call_facts c ON c.call_id = m.call_id
JOIN all_sessions s ON s.session_id = c.session_id
LEFT JOIN requests r ON r.request_id = c.request_id
WHERE c.started_at IS NOT NULL AND c.outcome NOT IN ('unknown', 'cancelled', 'interrupted')
