-- purpose: For each category, the calls in which it could have been seen, those of observed threads included.
-- view: inline
SELECT k.category, c.session_id, c.call_id, c.step_id, c.outcome
FROM categories k JOIN observations o ON o.category = k.observed_as JOIN call_facts c ON c.call_id = o.call_id
UNION ALL
SELECT o.category, c.session_id, c.call_id, c.step_id, c.outcome
FROM observations o JOIN call_facts c ON c.thread_id = o.thread_id
WHERE o.call_id IS NULL
