-- purpose: Each session's failed calls by group, and how many of them no finding explains.
SELECT g.session_id, g.group_id, g.family, g.message, count(*) AS calls, count(*) - count(e.call_id) AS left_over
FROM failure_groups g LEFT JOIN (SELECT DISTINCT call_id FROM cases) e ON e.call_id = g.call_id
GROUP BY g.session_id, g.group_id, g.family, g.message
