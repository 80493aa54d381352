-- purpose: One row per session. Delegates belong to the session that started them.
-- view: public
SELECT s.session_id, s.agent, s.project, s.started_at, s.ended_at, s.cwd, s.git_remote,
       s.git_branch, s.client_version, l.task_id, l.resolved, l.reward, l.exit_status
FROM all_sessions s LEFT JOIN session_labels l ON l.session_id = s.session_id CROSS JOIN scope
WHERE (scope.since IS NULL OR s.ended_at >= scope.since)
  AND (scope.until IS NULL OR s.started_at < scope.until)
  AND (scope.agent IS NULL OR s.agent = scope.agent)
  AND (scope.project IS NULL OR s.project = scope.project
       OR ends_with(replace(s.project, '\', '/'), '/' || scope.project)
       -- A folder on Windows, in any spelling.
       OR (regexp_like(s.project, '^([A-Za-z]:|/)/') AND ends_with('/' || lower(s.project), '/' || ltrim(
             regexp_replace(lower(replace(scope.project, '\', '/')), '^//[?.]/(unc/)?', ''), '/'))))
