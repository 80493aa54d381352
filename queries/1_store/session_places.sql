-- purpose: Each session's `place`: its remote, else the usual one of its folder, else the folder. Places are ranked, those with a
--   remote first and then by their sessions.
WITH usual AS (
  SELECT folder, first_value(remote ORDER BY sessions DESC, remote) AS remote
  FROM (SELECT folder, remote, count(*) AS sessions FROM session_remotes GROUP BY folder, remote) GROUP BY folder
), members AS (
  SELECT s.session_id, s.folder, s.git_branch, coalesce(r.remote, u.remote, s.folder) AS place, u.remote IS NOT NULL AS has_own_remote
  FROM placed_sessions s LEFT JOIN session_remotes r ON r.session_id = s.session_id LEFT JOIN usual u ON u.folder = s.folder
  WHERE s.may_join
)
SELECT session_id, folder, git_branch, place, has_remote, regexp_replace(lower(place), '^.*/', '') AS name,
       CAST(dense_rank() OVER (ORDER BY has_remote DESC, sessions DESC, place) AS BIGINT) AS rank
FROM (SELECT *, bool_or(has_own_remote) OVER (PARTITION BY place) AS has_remote, count(*) OVER (PARTITION BY place) AS sessions FROM members)
