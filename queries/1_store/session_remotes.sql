-- purpose: The remote that each session's checkout had, or that its calls showed, in one spelling: without scheme, user,
--   port or `.git`. A relative path names nothing.
SELECT * FROM (
  SELECT s.session_id, s.folder,
         regexp_replace(regexp_replace(lower(coalesce(s.git_remote, r.remote)), '^[a-z+]+://|[^/@]*@|(\.git)?/*$', '', 'g'), ':(\d+/|/)?', '/') AS remote
  FROM placed_sessions s
  LEFT JOIN (SELECT session_id, min(clue) AS remote FROM repository_clues WHERE kind = 'remote' GROUP BY session_id) r ON r.session_id = s.session_id
  WHERE s.may_join)
WHERE strpos(remote, '/') > 0 AND NOT starts_with(remote, '.')
