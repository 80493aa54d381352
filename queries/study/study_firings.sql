-- purpose: Where each classifier fired. It reads little, since the study computes it many times.
-- view: inline
SELECT DISTINCT f.query_id AS classifier, f.finding_key, coalesce(e.session_id, c.session_id) AS session_id
FROM classified f
LEFT JOIN call_facts c ON c.call_id = f.call_id
LEFT JOIN event_facts e ON e.event_id = f.event_id
WHERE c.call_id IS NOT NULL OR e.event_id IS NOT NULL
