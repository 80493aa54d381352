-- purpose: For each category, the calls in which it could have been seen, or with no `call_id` the threads.
--   Audits and a user's categories could have been seen in `any` call.
-- view: inline
SELECT 'denial' AS category, session_id, thread_id, call_id FROM call_facts WHERE shows_denials
UNION ALL
SELECT 'loop', session_id, thread_id, call_id FROM attempts
UNION ALL
SELECT 'timeout', session_id, thread_id, call_id FROM call_facts
WHERE outcome = 'timeout' OR (shows_timeouts AND outcome IN ('ok', 'error', 'unknown'))
UNION ALL
SELECT 'decay', session_id, thread_id, NULL FROM decay_tests
UNION ALL
SELECT DISTINCT 'context', session_id, thread_id, NULL
FROM (SELECT session_id, thread_id FROM requests WHERE context_tokens IS NOT NULL
      UNION ALL SELECT session_id, thread_id FROM context_peaks)
UNION ALL
SELECT 'slip', session_id, thread_id, call_id FROM call_facts WHERE outcome <> 'unknown' OR subcause = 'no_status'
UNION ALL
SELECT 'recurring', session_id, thread_id, call_id FROM call_facts
WHERE (outcome <> 'unknown' OR subcause = 'no_status') AND project IS NOT NULL
UNION ALL
SELECT 'any', session_id, thread_id, call_id FROM call_facts
