-- purpose: Every stored session, whatever the filters, with its `project`: of the folders of its repository, the one on
--   this machine, else the one with most sessions. `checkout` is the root of the copy that the session itself worked in.
WITH found AS (
  SELECT s.*, coalesce(r.repository, 'alone:' || s.folder) AS repository
  FROM placed_sessions s LEFT JOIN repositories r ON r.session_id = s.session_id
), joined AS (
  SELECT k.repository, 'joined:' || CAST(min(r.joins) AS VARCHAR) AS whole
  FROM project_rules r JOIN (SELECT DISTINCT repository, folder FROM found) k ON starts_with(k.folder || '/', r.folder || '/')
  WHERE r.joins IS NOT NULL GROUP BY k.repository
), members AS (
  SELECT f.*, coalesce(j.whole, f.repository) AS whole FROM found f LEFT JOIN joined j ON j.repository = f.repository
), folders AS (
  SELECT whole, folder, count(*) AS sessions, max(ended_at) AS ended_at, bool_or(git_root IS NOT NULL) AS is_checkout,
         bool_or(may_join) AS may_join, min(repository) AS repository
  FROM members GROUP BY whole, folder
), roots AS (
  -- A session that started below the root of a checkout that is gone.
  SELECT f.whole, f.folder, min(r.folder) AS root, min(f.sessions) AS sessions, min(f.ended_at) AS ended_at,
         bool_or(f.is_checkout) AS is_checkout, min(f.repository) AS repository
  FROM folders f
  JOIN folders r ON r.whole = f.whole
   AND (r.folder = f.folder OR (f.may_join AND NOT f.is_checkout AND starts_with(f.folder, r.folder || '/')))
  GROUP BY f.whole, f.folder
), homes AS (
  SELECT r.whole, r.root, max(r.ended_at) AS ended_at, min(r.repository) AS repository
  FROM roots r LEFT JOIN local_folders l ON l.folder = r.root
  GROUP BY r.whole, r.root
  QUALIFY row_number() OVER (PARTITION BY r.whole ORDER BY count(l.folder) > 0 DESC, bool_or(r.is_checkout AND l.folder IS NOT NULL) DESC,
                                                           sum(r.sessions) DESC, r.root) = 1
), named AS (
  -- Where one folder has held several repositories, it belongs to the latest.
  SELECT whole, CASE WHEN row_number() OVER (PARTITION BY root ORDER BY ended_at DESC NULLS LAST, whole) = 1 THEN root
                     ELSE root || ' (' || repository || ')' END AS project
  FROM homes
)
SELECT m.session_id, m.agent, m.started_at, m.ended_at, m.cwd, m.git_remote, m.git_branch, m.client_version, m.forked_from,
       n.project, r.root AS folder, coalesce(m.worktree, r.root) AS checkout
FROM members m
LEFT JOIN roots r ON r.whole = m.whole AND r.folder = m.folder
LEFT JOIN named n ON n.whole = m.whole
