-- purpose: For a place, the one of a better rank that is the same repository. A place without a remote follows its clues to one
--   other, so that no chain of clues can tie two remotes together. Two remotes are joined only as a fork or a renamed repository.
-- threshold: min_points = 3, evidence that joins two folders: 2 for a shared commit, and 1 for a file, a branch or the name
WITH clues AS (
  SELECT p.rank, CASE WHEN p.has_remote THEN p.name END AS name, c.kind, c.clue
  FROM session_places p JOIN repository_clues c ON c.session_id = p.session_id WHERE c.kind <> 'remote'
  UNION SELECT rank, CASE WHEN has_remote THEN name END, 'branch', git_branch FROM session_places WHERE regexp_like(git_branch, '[/_-]')
  UNION SELECT rank, CASE WHEN has_remote THEN name END, 'folder', folder FROM session_places
), holders AS (
  -- A clue points to its first holder alone, which keeps the work linear. One that unrelated remotes share comes from a template.
  SELECT unnest(ranks) AS rank, kind, leader, is_common
  FROM (SELECT kind, array_agg(rank) AS ranks, min(rank) AS leader, coalesce(min(name) <> max(name), false) AS is_common
        FROM clues GROUP BY kind, clue HAVING count(*) > 1)
), shared AS (
  SELECT rank, leader, count(*) FILTER (WHERE kind = 'commit') AS commits, count(*) FILTER (WHERE kind = 'file') AS files,
         count(*) FILTER (WHERE kind = 'path') AS paths, bool_or(kind = 'branch') AS has_branch, bool_or(kind = 'folder') AS has_folder
  FROM holders WHERE leader < rank AND (kind IN ('path', 'folder') OR NOT is_common) GROUP BY rank, leader
), places AS (
  SELECT p.rank, min(p.place) AS place, min(p.name) AS name, min(lower(p.folder)) AS folder, bool_or(p.has_remote) AS has_remote,
         count(DISTINCT c.clue) AS files
  FROM session_places p LEFT JOIN repository_clues c ON c.session_id = p.session_id AND c.kind = 'file' GROUP BY p.rank
), weighed AS (
  SELECT s.*, own.place, own.has_remote, l.place AS joins, own.name = l.name AS has_same_name,
         2 * (s.commits + s.paths)
           + CASE WHEN s.files * 3 >= least(own.files, l.files, 60) THEN s.files ELSE 0 END
           + CAST(s.has_branch AS INT) + CAST(array_has(string_to_array(own.folder, '/'), l.name) AS INT) AS points
  FROM shared s JOIN places own ON own.rank = s.rank JOIN places l ON l.rank = s.leader
)
SELECT place, first_value(joins ORDER BY points DESC, leader) AS joins FROM weighed
WHERE CASE WHEN has_remote THEN (has_same_name AND (has_folder OR commits > 1)) OR (has_folder AND paths > 0)
           ELSE points >= ${min_points} END
GROUP BY place
