-- purpose: Where each classifier fired. It reads little, since the study computes it many times.
-- view: inline
SELECT query_id AS classifier, finding_key, session_id FROM session_findings
UNION
SELECT f.query_id, f.finding_key, coalesce(e.session_id, c.session_id)
FROM project_classified f
LEFT JOIN call_facts c ON c.call_id = f.call_id
LEFT JOIN event_facts e ON e.event_id = f.event_id
WHERE c.call_id IS NOT NULL OR e.event_id IS NOT NULL
