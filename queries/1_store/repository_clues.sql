-- purpose: What each session's calls show of the repository that it worked in: its `remote`, the `commit`s that git
--   listed, and the files that it opened, as a `file` below the checkout and as a whole `path`. Names that many
--   repositories have, such as `src/main.rs`, are no clue. Nor is a command that ran in another folder.
-- view: fixed joins
WITH commands AS (
  SELECT c.call_id, c.session_id, replace(replace(c.command, chr(10), ' '), 'cd ' || s.cwd || ' ', '') AS command
  FROM placed_sessions s
  JOIN (SELECT call_id, session_id, cwd, command FROM stored_calls
        WHERE regexp_like(command, 'git (?:push|pull|fetch|remote|log|commit)|gh pr create')) c ON c.session_id = s.session_id
  WHERE s.may_join AND coalesce(c.cwd, s.cwd) = s.cwd
), answers AS (
  SELECT a.session_id, a.names_origin, r.output_head AS output
  FROM (SELECT call_id, session_id, regexp_like(command, 'git (?:pull|fetch)(?: -[^ ]+)* origin') AS names_origin FROM commands
        WHERE NOT regexp_like(command, '(?-u:\b)(?:cd|pushd|clone|submodule) |git (?:-C|--git-dir)| -R | --repo')) a
  JOIN stored_results r ON r.call_id = a.call_id
), said AS (
  -- The remote comes first, and then the start of each line, of which only a commit's hash is kept.
  SELECT session_id, unnest(array_prepend(
           'remote ' || coalesce(
             regexp_match(output, '(?m)^(?:To |origin[ \t]+)([!-~]*[:/][!-~]+)')[1],
             CASE WHEN names_origin OR strpos(output, '-> origin/') > 0 THEN regexp_match(output, '(?m)^From ([!-~]*[:/][!-~]+)')[1] END,
             regexp_match(output, '(?m)^(?:remote: +)?(https://[!-~]+)/pull/(?:[0-9]+$|new/)')[1]),
           string_to_array(replace(output, 'remote ', ''), chr(10))[1:12])) AS line
  FROM answers
), files AS (
  SELECT f.session_id, s.git_branch, f.path, substr(f.path, length(s.root) + 1) AS file
  FROM (SELECT session_id, git_branch, replace(coalesce(worktree, folder), '\', '/') || '/' AS root FROM placed_sessions WHERE may_join) s
  JOIN (SELECT DISTINCT session_id, replace(paths[1], '\', '/') AS path FROM stored_calls WHERE action IN ('read', 'edit')) f
    ON f.session_id = s.session_id
  WHERE starts_with(f.path, s.root)
), clues AS (
  SELECT session_id, CASE WHEN starts_with(line, 'remote ') THEN 'remote' ELSE 'commit' END AS kind,
         CASE WHEN starts_with(line, 'remote ') THEN substr(line, 8)
              WHEN starts_with(line, '[') THEN left(split_part(line, ' ', 2), 7)
              ELSE left(replace(left(line, 14), 'commit ', ''), 7) END AS clue
  FROM said WHERE regexp_like(line, '^remote |^(?:commit |\[[!-~]+ )?[0-9a-f]{7,40}(?:$|[\] ])')
  UNION ALL
  -- Without a branch the folder may be a home, which holds many repositories.
  SELECT session_id, unnest(['file', 'path']), unnest([file, CASE WHEN git_branch NOT IN ('', 'HEAD') THEN path END])
  FROM files
  WHERE regexp_like(file, '/.*/|/[^/]*[a-z][_A-Z-][^/]*$')
    AND NOT regexp_like(lower(file), '(?:^|/)(?:\.|_|node_modules/|vendor/|components/ui/|(?:index|main|mod|lib|app|application[a-z_]*|page|layout|routes?|'
      || 'globals?|utils?|helpers?|types|config|constants|settings|urls|models|views|schema|db|auth|api|client|server|readme)\.[^/]*$)')
)
SELECT DISTINCT session_id, kind, clue FROM clues WHERE ltrim(clue, '0123456789') <> ''
