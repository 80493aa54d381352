-- purpose: Every stored session, whatever the filters, with its project.
WITH ranked AS (
  SELECT agent, session_id, cwd, git_root, git_remote, git_branch, client_version,
         max(details['project']) OVER session AS project_name,
         min(started_at) OVER session AS started_at,
         max(ended_at) OVER session AS ended_at,
         max(forked_from) OVER session AS forked_from,
         row_number() OVER (
           PARTITION BY session_id
           ORDER BY cwd IS NULL, delegate_id IS NOT NULL, started_at, git_root, cwd, is_relayed,
                    git_remote, git_branch, client_version, agent) AS choice
  FROM kept_threads
  WINDOW session AS (PARTITION BY session_id)
)
SELECT session_id, agent, started_at, ended_at, cwd, git_root, git_remote, git_branch,
       client_version, forked_from,
       -- A deleted worktree can no longer name its main checkout, but these folders lie inside it.
       coalesce(git_root, regexp_replace(cwd, '[/\\]\.(claude[/\\])?worktrees[/\\].*', ''), project_name) AS project
FROM ranked
WHERE choice = 1
