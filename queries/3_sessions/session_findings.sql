-- purpose: The rows of the classifiers that look at one session at a time, each with its session.
-- view: kept
SELECT f.*, coalesce(e.session_id, c.session_id) AS session_id
FROM session_classified f
LEFT JOIN call_facts c ON c.call_id = f.call_id
LEFT JOIN event_facts e ON e.event_id = f.event_id
WHERE c.call_id IS NOT NULL OR e.event_id IS NOT NULL
