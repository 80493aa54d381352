-- purpose: Every stored session, whatever the filters, with its project. A benchmark runs all its
--   repositories in one folder, such as `/testbed`, so there the task names the project.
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
), placed AS (
  -- A deleted worktree can no longer name its main checkout, but these folders lie inside it.
  SELECT *, coalesce('benchmark:' || benchmark, git_root,
                     regexp_replace(cwd, '[/\\]\.(claude[/\\])?worktrees[/\\].*', ''), project_name) AS folder
  FROM ranked WHERE choice = 1
), keyed AS (
  -- Windows ignores letter case, and rows of ingest version 1 have backslashes.
  SELECT *, CASE WHEN regexp_like(folder, '^([A-Za-z]:[/\\]|[/\\]{2})') THEN replace(folder, '\', '/') END AS windows_folder
  FROM placed
)
SELECT session_id, agent, started_at, ended_at, cwd, git_root, git_remote, git_branch, client_version, forked_from,
       coalesce(min(windows_folder) OVER (PARTITION BY lower(windows_folder)), folder) AS project
FROM keyed
