-- purpose: The repository of each session, named by a remote or else by one of its folders. Sessions with one remote
--   are joined. A folder without one joins the repository that its clues point to, so that no chain of clues can tie two
--   remotes together. Two remotes are joined only as a fork or a renamed repository.
-- threshold: min_points = 3, evidence that joins two folders: 2 for a shared commit, and 1 for a file, a branch or the name
WITH told AS (
  SELECT s.session_id, s.folder, s.git_branch,
         -- All spellings of one address: by https or ssh, with a user, a port or `.git`. A relative path names nothing.
         regexp_replace(regexp_replace(lower(coalesce(s.git_remote, r.remote)), '^[a-z+]+://|[^/@]*@|(\.git)?/*$', '', 'g'), ':(\d+/|/)?', '/') AS remote
  FROM placed_sessions s
  LEFT JOIN (SELECT session_id, min(clue) AS remote FROM repository_clues WHERE kind = 'remote' GROUP BY session_id) r ON r.session_id = s.session_id
  WHERE s.may_join
), remotes AS (
  SELECT * FROM told WHERE strpos(remote, '/') > 0 AND NOT starts_with(remote, '.')
), usual AS (
  SELECT folder, first_value(remote ORDER BY sessions DESC, remote) AS remote
  FROM (SELECT folder, remote, count(*) AS sessions FROM remotes GROUP BY folder, remote) GROUP BY folder
), members AS (
  SELECT t.session_id, t.folder, t.git_branch, coalesce(r.remote, u.remote, t.folder) AS place, u.remote IS NOT NULL AS has_remote
  FROM told t LEFT JOIN remotes r ON r.session_id = t.session_id LEFT JOIN usual u ON u.folder = t.folder
), places AS (
  SELECT place, bool_or(has_remote) AS has_remote, min(lower(folder)) AS folder, regexp_replace(lower(place), '^.*/', '') AS name,
         row_number() OVER (ORDER BY bool_or(has_remote) DESC, count(*) DESC, place) AS rank
  FROM members GROUP BY place
), clues AS (
  SELECT m.place, c.kind, c.clue FROM members m JOIN repository_clues c ON c.session_id = m.session_id WHERE c.kind <> 'remote'
  UNION SELECT place, 'branch', git_branch FROM members WHERE regexp_like(git_branch, '[/_-]')
  UNION SELECT place, 'folder', folder FROM members
), holders AS (
  -- A clue points to its first holder alone, which keeps the work linear. One that unrelated remotes share comes from a template.
  SELECT c.place, c.kind, min(p.rank) AS leader
  FROM clues c
  JOIN (SELECT kind, clue, min(rank) AS rank, min(CASE WHEN has_remote THEN name END) <> max(CASE WHEN has_remote THEN name END) AS is_common
        FROM clues JOIN places ON places.place = clues.place GROUP BY kind, clue) p ON p.kind = c.kind AND p.clue = c.clue
  WHERE c.kind IN ('path', 'folder') OR NOT coalesce(p.is_common, false)
  GROUP BY c.place, c.kind, c.clue
), shared AS (
  SELECT place, leader, count(*) FILTER (WHERE kind = 'commit') AS commits, count(*) FILTER (WHERE kind = 'file') AS files,
         count(*) FILTER (WHERE kind = 'path') AS paths, bool_or(kind = 'branch') AS has_branch, bool_or(kind = 'folder') AS has_folder
  FROM holders GROUP BY place, leader
), sized AS (
  SELECT p.*, coalesce(f.files, 0) AS files
  FROM places p LEFT JOIN (SELECT place, count(*) AS files FROM clues WHERE kind = 'file' GROUP BY place) f ON f.place = p.place
), weighed AS (
  SELECT s.*, own.has_remote, l.place AS joins, own.name = l.name AS has_same_name,
         2 * (s.commits + s.paths)
           + CASE WHEN s.files * 3 >= least(own.files, l.files, 60) THEN s.files ELSE 0 END
           + CAST(s.has_branch AS INT) + CAST(array_has(string_to_array(own.folder, '/'), l.name) AS INT) AS points
  FROM shared s JOIN sized own ON own.place = s.place JOIN sized l ON l.rank = s.leader
  WHERE l.rank < own.rank
), links AS (
  SELECT place, first_value(joins ORDER BY points DESC, leader) AS joins FROM weighed
  WHERE CASE WHEN has_remote THEN (has_same_name AND (has_folder OR commits > 1)) OR (has_folder AND paths > 0)
             ELSE points >= ${min_points} END
  GROUP BY place
)
SELECT m.session_id, coalesce(c.joins, b.joins, a.joins, m.place) AS repository
FROM members m
LEFT JOIN links a ON a.place = m.place LEFT JOIN links b ON b.place = a.joins LEFT JOIN links c ON c.place = b.joins
