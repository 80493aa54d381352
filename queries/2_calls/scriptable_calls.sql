-- purpose: The one-line commands that worked, and that a script could stand in for. `folder` is where they
--   ran, below the project's root or a worktree of it. A command that changes its folder is left out.
SELECT c.call_id, c.session_id, c.thread_id, c.agent, c.project, c.position, c.step, s.family,
       regexp_replace(substr(c.cwd, length(c.checkout) + 2), '^\.(claude/)?worktrees/[^/]+/?', '') AS folder,
       btrim(regexp_replace(c.command, ' 2>&1$', '')) AS command
FROM call_facts c
JOIN shell_calls s ON s.call_id = c.call_id
LEFT ANTI JOIN misuses m ON m.call_id = c.call_id
WHERE c.outcome = 'ok' AND starts_with(c.cwd || '/', c.checkout || '/') AND NOT coalesce(c.in_background, false)
  AND NOT s.is_read_only AND NOT s.is_polling AND NOT s.writes
  -- Also behind a wrapper, what these print is for the agent to read.
  AND NOT regexp_like(c.command, '^\S+ git (status|log|diff|show)\b')
  AND length(c.command) <= 400 AND NOT regexp_like(c.command, '\n|\b(cd|pushd|popd)\b')
