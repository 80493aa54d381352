-- purpose: What each session's calls show of the repository that it worked in: its `remote`, the `commit`s that git
--   listed, and the files that it opened, as a `file` below the checkout and as a whole `path`. Names that many
--   repositories have, such as `src/main.rs`, are no clue. Nor is a command that ran in another folder.
-- view: fixed joins
WITH said AS (
  SELECT c.session_id, c.kind, c.clue, replace(replace(c.command, chr(10), ' '), 'cd ' || s.cwd || ' ', '') AS command
  FROM placed_sessions s
  JOIN (SELECT g.kind, g.clue, c.session_id, c.cwd, c.command FROM git_clues g JOIN stored_calls c ON c.call_id = g.call_id) c
    ON c.session_id = s.session_id
  WHERE s.may_join AND coalesce(c.cwd, s.cwd) = s.cwd
), files AS (
  SELECT f.session_id, s.git_branch, f.path, substr(f.path, length(s.root) + 1) AS file
  FROM (SELECT session_id, git_branch, replace(coalesce(worktree, folder), '\', '/') || '/' AS root FROM placed_sessions WHERE may_join) s
  JOIN (SELECT DISTINCT session_id, replace(paths[1], '\', '/') AS path FROM stored_calls WHERE action IN ('read', 'edit')) f
    ON f.session_id = s.session_id
  WHERE starts_with(f.path, s.root)
), clues AS (
  SELECT session_id, kind, clue FROM said
  WHERE NOT regexp_like(command, '(?-u:\b)(?:cd|pushd|clone|submodule) |git (?:-C|--git-dir)| -R | --repo')
  UNION ALL
  -- Without a branch the folder may be a home, which holds many repositories.
  SELECT session_id, unnest(['file', 'path']), unnest([file, CASE WHEN git_branch NOT IN ('', 'HEAD') THEN path END])
  FROM files
  WHERE regexp_like(file, '/.*/|/[^/]*[a-z][_A-Z-][^/]*$')
    AND NOT regexp_like(lower(file), '(?:^|/)(?:\.|_|node_modules/|vendor/|components/ui/|(?:index|main|mod|lib|app|application[a-z_]*|page|layout|routes?|'
      || 'globals?|utils?|helpers?|types|config|constants|settings|urls|models|views|schema|db|auth|api|client|server|readme)\.[^/]*$)')
)
SELECT DISTINCT session_id, kind, clue FROM clues WHERE ltrim(clue, '0123456789') <> ''
