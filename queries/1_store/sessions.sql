-- purpose: One row per session. Delegates belong to the session that started them.
-- view: public
WITH labels AS (
  -- A benchmark run's task and outcome, as the latest reading that gave them.
  SELECT session_id,
         first_value(task_id ORDER BY task_id IS NULL, read_at DESC, source_path) AS task_id,
         first_value(resolved ORDER BY resolved IS NULL, read_at DESC, source_path) AS resolved,
         first_value(reward ORDER BY reward IS NULL, read_at DESC, source_path) AS reward,
         first_value(exit_status ORDER BY exit_status IS NULL, read_at DESC, source_path) AS exit_status
  FROM stored_threads t JOIN readings r ON r.reading_id = t.reading_id
  WHERE task_id IS NOT NULL OR resolved IS NOT NULL OR reward IS NOT NULL OR exit_status IS NOT NULL
  GROUP BY session_id
), named AS (
  -- Any checkout names its whole project.
  SELECT DISTINCT s.project
  FROM (SELECT project, unnest([project, folder, checkout]) AS name FROM all_sessions) s CROSS JOIN scope
  WHERE s.name = scope.project OR ends_with(replace(s.name, '\', '/'), '/' || scope.project)
     -- A folder on Windows, in any spelling.
     OR (regexp_like(s.name, '^([A-Za-z]:|/)/') AND ends_with('/' || lower(s.name), '/' || ltrim(
           regexp_replace(lower(replace(scope.project, '\', '/')), '^//[?.]/(unc/)?', ''), '/')))
), tagged AS (
  -- Each key that the filters name must be there, with one of the values that they give it.
  SELECT t.session_id, count(DISTINCT lower(t.key)) AS keys
  FROM scope_tags w JOIN all_tags t ON lower(t.key) = lower(w.key) AND lower(t.value) = lower(w.value)
  GROUP BY t.session_id
)
SELECT s.session_id, s.agent, s.project, s.started_at, s.ended_at, s.cwd, s.git_remote,
       s.git_branch, s.client_version, l.task_id, l.resolved, l.reward, l.exit_status, s.checkout
FROM all_sessions s LEFT JOIN labels l ON l.session_id = s.session_id LEFT JOIN named n ON n.project = s.project
LEFT JOIN tagged g ON g.session_id = s.session_id CROSS JOIN scope
WHERE (scope.since IS NULL OR s.ended_at >= scope.since)
  AND (scope.until IS NULL OR s.started_at < scope.until)
  AND (scope.agent IS NULL OR s.agent = scope.agent)
  AND (scope.project IS NULL OR n.project IS NOT NULL)
  AND (scope.tag_keys IS NULL OR g.keys = scope.tag_keys)
