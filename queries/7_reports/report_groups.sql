-- purpose: What each group of failed calls cost.
SELECT g.group_id, g.family, g.message, count(DISTINCT g.step_id) AS steps, count(DISTINCT g.session_id) AS sessions
FROM failure_groups g
GROUP BY g.group_id, g.family, g.message
