-- purpose: What `trends` compares each session by. A session counts whole, for the week in which it began, its main model, its last
--   client version, and all its values of a tag together. Only the versions of one agent form a `series`.
-- view: inline
WITH names (session_id, dimension, name) AS (
  SELECT session_id, 'week', CAST(CAST(date_trunc('week', first_call_at) AS DATE) AS VARCHAR) FROM session_totals
  UNION ALL SELECT session_id, 'client', client_version FROM session_totals
  UNION ALL SELECT session_id, 'model', model FROM session_models
  UNION ALL
  SELECT session_id, 'tag:' || lower(key), array_to_string(array_sort(array_distinct(array_agg(lower(value)))), ',')
  FROM session_tags GROUP BY session_id, lower(key)
)
SELECT n.session_id, n.dimension, n.name, CASE WHEN n.dimension = 'client' THEN t.agent END AS series,
       CAST(t.first_call_at AS BIGINT) AS began
FROM names n JOIN session_totals t ON t.session_id = n.session_id
WHERE n.name <> ''
