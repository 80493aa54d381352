-- purpose: The sessions that were told of skills which the agent never chose in the project. `skills` has a line for each, with its name
--   and the characters that it takes. A skill counts if the newest session lists it, and a session if it lists all that count.
-- threshold: min_sessions = 5, sessions that must have listed a skill
WITH listed AS (
  SELECT project, session_id, name, max(TRY_CAST(size AS BIGINT)) AS size, max(happened_at) AS at
  FROM (SELECT project, session_id, happened_at, unnest(map_keys(details)) AS name, unnest(map_values(details)) AS size
        FROM event_facts WHERE kind = 'skill_listing' AND NOT is_delegate)
  GROUP BY project, session_id, name
), dated AS (
  SELECT l.*, max(at) OVER (PARTITION BY l.project, session_id) AS session_at, max(at) OVER (PARTITION BY l.project) AS newest_at FROM listed l
), unused AS (
  SELECT d.*, min(size) OVER (PARTITION BY d.project, name) AS least_size
  FROM dated d LEFT ANTI JOIN (SELECT DISTINCT project, target FROM call_facts WHERE action = 'skill') u
    ON u.project = d.project AND ltrim(u.target, '/') = d.name
  QUALIFY count(*) OVER (PARTITION BY d.project, name) >= ${min_sessions} AND max(session_at) OVER (PARTITION BY d.project, name) = newest_at
)
SELECT session_id, skills
FROM (SELECT project, session_id, count(*) AS listed,
             array_to_string(array_sort(array_agg(name || ' ' || CAST(least_size AS VARCHAR))), chr(10)) AS skills
      FROM unused GROUP BY project, session_id)
QUALIFY listed = max(listed) OVER (PARTITION BY project)
