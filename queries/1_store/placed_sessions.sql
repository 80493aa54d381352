-- purpose: Every stored session with its `folder`: the main checkout that it worked in, as far as its own log tells.
--   `worktree` is the root of the linked worktree, if it ran in one. A benchmark runs all its repositories in one
--   folder, such as `/testbed`, so there the task stands for the folder.
WITH named AS (
  SELECT *, CASE WHEN regexp_like(task_id, '^[\w.-]+__[\w.-]+-\d+$') THEN regexp_replace(task_id, '^(.+?)__(.+)-\d+$', '\1/\2')
                 WHEN starts_with(run_id, 'harbor:') THEN task_id END AS task_project
  FROM chosen_threads
), ranked AS (
  SELECT agent, session_id, cwd, git_root, git_remote, git_branch, client_version,
         coalesce(details['project'], max(details['project']) OVER session) AS project_name,
         coalesce(task_project, max(task_project) OVER session) AS benchmark,
         min(started_at) OVER session AS started_at,
         max(ended_at) OVER session AS ended_at,
         max(forked_from) OVER session AS forked_from,
         row_number() OVER (
           PARTITION BY session_id
           ORDER BY cwd IS NULL, delegate_id IS NOT NULL, ingest_version DESC, redacted_at DESC, started_at, git_root, cwd,
                    is_relayed, git_remote, git_branch, client_version, agent) AS choice
  FROM named
  WINDOW session AS (PARTITION BY session_id)
), parted AS (
  SELECT s.session_id, max(r.folder) AS folder
  FROM project_rules r JOIN ranked s ON starts_with(replace(s.cwd, '\', '/') || '/', r.folder || '/')
  WHERE r.joins IS NULL AND s.choice = 1 AND s.benchmark IS NULL
  GROUP BY s.session_id
), placed AS (
  -- A deleted worktree can no longer name its main checkout, but these folders lie inside it.
  SELECT s.*, p.folder IS NOT NULL AS is_parted,
         coalesce('benchmark:' || benchmark, p.folder, git_root,
                  regexp_replace(cwd, '[/\\]\.(claude[/\\])?worktrees[/\\].*', ''), project_name) AS folder,
         CASE WHEN benchmark IS NOT NULL OR p.folder IS NOT NULL THEN NULL
              WHEN NOT starts_with(replace(cwd, '\', '/') || '/', rtrim(replace(git_root, '\', '/'), '/') || '/')
                   OR regexp_like(cwd, '[/\\]\.worktrees[/\\]') THEN cwd
              ELSE regexp_match(cwd, '^(.*[/\\]\.claude[/\\]worktrees[/\\][^/\\]+)')[1] END AS worktree
  FROM ranked s LEFT JOIN parted p ON p.session_id = s.session_id
  WHERE choice = 1
), keyed AS (
  -- Windows ignores letter case, and rows of ingest version 1 have backslashes.
  SELECT *, CASE WHEN regexp_like(folder, '^([A-Za-z]:[/\\]|[/\\]{2})') THEN replace(folder, '\', '/') END AS windows_folder
  FROM placed
)
SELECT session_id, agent, started_at, ended_at, cwd, git_root, git_remote, git_branch, client_version, forked_from,
       coalesce(min(windows_folder) OVER (PARTITION BY lower(windows_folder)), folder) AS folder,
       CASE WHEN windows_folder IS NULL THEN worktree ELSE replace(worktree, '\', '/') END AS worktree,
       coalesce(benchmark IS NULL AND cwd IS NOT NULL AND NOT is_parted, false) AS may_join
FROM keyed
