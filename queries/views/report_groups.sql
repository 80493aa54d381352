-- purpose: What each group of failed calls cost.
SELECT g.group_id, g.family, g.message, count(DISTINCT c.step_id) AS steps, count(DISTINCT g.session_id) AS sessions
FROM failure_groups g JOIN call_costs c ON c.call_id = g.call_id
GROUP BY g.group_id, g.family, g.message
