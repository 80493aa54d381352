-- purpose: The simple commands of each call that ran or was refused, with how the call ended: what a project's
--   sessions need to know of each other's commands. `folder` is where a command ran, below its checkout, and null
--   if that is unknown. `setup` holds its variables, and what its call exported or sourced, one to a line.
--   `wrapper` is a program such as `timeout` that `line` leaves out, and `phrases` holds the arguments that have a space in them.
--   `env_variables` holds those that `env` gives it, each with a line end.
-- view: kept
WITH begun AS (
  SELECT c.call_id, c.session_id, c.thread_id, c.position, c.step, c.agent, c.project, c.started_at, c.outcome, s.cd_part, s.setup,
         coalesce(c.cwd, c.checkout) || '/' AS before, c.checkout || '/' AS root,
         CASE WHEN starts_with(s.cd_to, '/') THEN s.cd_to
              WHEN NOT regexp_like(s.cd_to, '^[~-]|[$`]') THEN coalesce(c.cwd, c.checkout) || '/' || s.cd_to END || '/' AS after
  FROM shell_calls s JOIN call_facts c ON s.call_id = c.call_id
  WHERE c.outcome IN ('ok', 'error', 'timeout', 'denied') AND c.is_sealed IS NOT TRUE
), resolved AS (
  SELECT * EXCLUDE (after), regexp_replace(regexp_replace(regexp_replace(after, '/(\.?/)+', '/', 'g'),
                              '/[^/]*[^/.][^/]*/\.\./', '/'), '/[^/]*[^/.][^/]*/\.\./', '/') AS after
  FROM begun
), placed AS (
  SELECT * EXCLUDE (before, after, root),
         CASE WHEN starts_with(before, root) THEN
           rtrim(regexp_replace(substr(before, length(root) + 1), '^\.(claude/)?worktrees/[^/]+/', ''), '/') END AS before,
         CASE WHEN starts_with(after, root) AND strpos(after, '/../') = 0 THEN
           rtrim(regexp_replace(substr(after, length(root) + 1), '^\.(claude/)?worktrees/[^/]+/', ''), '/') END AS after
  FROM resolved
)
SELECT c.call_id, c.session_id, c.thread_id, c.position, c.step, c.agent, c.project, c.started_at, c.outcome,
       p.part, p.is_nested, p.assignments, p.line, p.family, p.is_helper, p.is_read_only, p.status_shows, p.writes,
       CASE WHEN NOT starts_with(p.line, p.words[1]) THEN p.words[1] END AS wrapper,
       CASE WHEN starts_with(p.line, 'env ')
            THEN regexp_match(array_to_string(p.words, chr(10)), '(?m)^env\n((?:[A-Za-z_0-9]+=.*\n)+)')[1] END AS env_variables,
       btrim(regexp_replace(left(array_to_string(p.words, chr(9)), 300), '(^|\t)[^ \t]*(\t[^ \t]*)*(\t|$)', ' ', 'g')) AS phrases,
       CASE WHEN p.part > c.cd_part THEN c.after ELSE c.before END AS folder,
       concat_ws(chr(10), nullif(p.assignments, ''), c.setup) AS setup
FROM placed c JOIN shell_parts p ON p.call_id = c.call_id
