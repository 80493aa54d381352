-- purpose: How often each actor of a project used each resource, and the calls in which it was refused.
SELECT c.agent, c.project, coalesce(a.actor, 'main') AS actor, r.resource, r.access,
       count(*) - count(b.call_id) AS used, array_sort(array_agg(b.call_id) FILTER (WHERE b.call_id IS NOT NULL)) AS refused_calls
FROM reach r
JOIN call_facts c ON c.call_id = r.call_id
LEFT JOIN boundaries b ON b.call_id = r.call_id
LEFT JOIN actors a ON a.thread_id = c.thread_id
WHERE c.project IS NOT NULL AND (c.outcome IN ('ok', 'error', 'timeout') OR c.subcause = 'no_status' OR b.call_id IS NOT NULL)
GROUP BY c.agent, c.project, coalesce(a.actor, 'main'), r.resource, r.access
