-- purpose: The failures of each session in each kind of work, with its name in the dimension `$1`. The calls that another model or
--   client version made than the one that names the session are left out.
SELECT g.series, g.name, g.began, c.session_id, c.measure, c.work, count(*) FILTER (WHERE c.has_failed) AS failures, count(*) AS calls
FROM (SELECT * FROM trend_groups WHERE dimension = $1) g JOIN trend_calls c ON c.session_id = g.session_id
WHERE g.name = coalesce(CASE g.dimension WHEN 'model' THEN c.model WHEN 'client' THEN c.client_version END, g.name)
GROUP BY 1, 2, 3, 4, 5, 6
