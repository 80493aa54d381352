-- purpose: For each category, the calls in which it could have been seen, or with no `call_id` the threads.
-- view: inline
SELECT 'denial' AS category, thread_id, call_id FROM call_facts WHERE shows_denials
UNION ALL
SELECT 'loop', thread_id, call_id FROM attempts
UNION ALL
SELECT 'timeout', thread_id, call_id FROM call_facts
WHERE outcome = 'timeout' OR (shows_timeouts AND outcome IN ('ok', 'error', 'unknown'))
UNION ALL
SELECT 'decay', thread_id, NULL FROM decay_tests
UNION ALL
SELECT DISTINCT 'context', thread_id, NULL
FROM (SELECT thread_id FROM requests WHERE context_tokens IS NOT NULL UNION ALL SELECT thread_id FROM context_peaks)
UNION ALL
SELECT k.category, c.thread_id, c.call_id
FROM (SELECT category FROM categories WHERE NOT is_of_the_five) k CROSS JOIN call_facts c
WHERE k.category NOT IN ('slip', 'recurring')
   OR ((c.outcome <> 'unknown' OR c.subcause = 'no_status') AND (k.category = 'slip' OR c.project IS NOT NULL))
