-- purpose: What each session's calls show of the repository that it worked in: its `remote`, the `commit`s that git
--   listed, and the files that it opened, as a `file` below the checkout and as a whole `path`. Names that many
--   repositories have, such as `src/main.rs`, are no clue. Nor is a command that ran in another folder.
-- view: fixed joins
WITH calls AS (
  SELECT c.call_id, c.session_id, c.action, replace(c.paths[1], '\', '/') AS path, s.git_branch,
         replace(coalesce(s.worktree, s.folder), '\', '/') || '/' AS root,
         CASE WHEN coalesce(c.cwd, s.cwd) = s.cwd THEN replace(replace(c.command, chr(10), ' '), 'cd ' || s.cwd || ' ', '') END AS command
  FROM placed_sessions s JOIN stored_calls c ON c.session_id = s.session_id
  WHERE s.may_join AND c.action IN ('shell', 'read', 'edit')
), asked AS (
  SELECT call_id, session_id, regexp_like(command, 'git (pull|fetch)( -\S+)* origin') AS names_origin FROM calls
  WHERE regexp_like(command, '(?-u)\b(git (push|pull|fetch|remote|log|commit)|gh pr create)\b')
    AND NOT regexp_like(command, '(?-u)\b(cd|pushd|clone|submodule|--repo)\b|git (-C|--git-dir)| -R ')
), answers AS (
  SELECT a.session_id, a.names_origin, r.output_head AS output FROM asked a JOIN stored_results r ON r.call_id = a.call_id
), lines AS (
  SELECT session_id, unnest(string_to_array(output, chr(10))[1:20]) AS line FROM answers
), files AS (
  SELECT DISTINCT session_id, path, substr(path, length(root) + 1) AS file, git_branch FROM calls
  WHERE action <> 'shell' AND starts_with(path, root)
), own_files AS (
  SELECT * FROM files
  WHERE regexp_like(file, '/.*/|/[^/]*[a-z][_A-Z-][^/]*$')
    AND NOT regexp_like(file, '(?i)(^|/)(\.|_|node_modules/|vendor/|components/ui/|(index|main|mod|lib|app|application\w*|page|layout|route|routes|'
      || 'globals?|utils?|helpers?|types|config|constants|settings|urls|models|views|schema|db|auth|api|client|server|readme)\.[^/]*$)')
), clues (session_id, kind, clue) AS (
  SELECT session_id, 'remote', coalesce(
           regexp_match(output, '(?m)^(?:To |origin\s+)(\S*[:/]\S+)')[1],
           CASE WHEN names_origin OR strpos(output, '-> origin/') > 0 THEN regexp_match(output, '(?m)^From (\S*[:/]\S+)')[1] END,
           regexp_match(output, '(?m)^(?:remote: +)?(https://\S+)/pull/(?:\d+$|new/)')[1])
  FROM answers
  UNION ALL SELECT session_id, 'commit', regexp_match(line, '^(?:commit |\[\S+ )?([0-9a-f]{7})[0-9a-f]*(?:$|[\] ])')[1] FROM lines
  UNION ALL SELECT session_id, 'file', file FROM own_files
  -- Without a branch the folder may be a home, which holds many repositories.
  UNION ALL SELECT session_id, 'path', path FROM own_files WHERE git_branch NOT IN ('', 'HEAD')
)
SELECT DISTINCT session_id, kind, clue FROM clues WHERE clue IS NOT NULL AND NOT regexp_like(clue, '^\d+$')
