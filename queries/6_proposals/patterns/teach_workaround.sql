-- purpose: A variable, or a sourced file, that the agent puts before a program in session after session, though nothing
--   fails any more. `fix` lists the commands that nearly always get it, and that still had it when they last ran.
-- threshold: min_sessions = 3, sessions that must use the workaround
-- threshold: min_share = 0.8, share of a command's runs that must have it, from its first use on
WITH runs AS (
  SELECT s.call_id, s.session_id, s.project, s.program, s.started_at, s.setup,
         unnest(array_distinct([s.program, s.family, coalesce(regexp_match(s.line, '^([^ ]+(?: [a-z][a-z0-9:_-]*){2})(?: |$)')[1], s.family)])) AS command
  FROM (SELECT project, program FROM successes WHERE setup <> '' AND NOT is_helper) p
  RIGHT SEMI JOIN successes s ON s.project = p.project AND s.program = p.program
), uses AS (
  SELECT * EXCLUDE (setup), unnest(string_to_array(setup, chr(10))) AS setting FROM runs WHERE setup <> ''
), spans AS (
  SELECT project, program, command, setting, min(started_at) AS first_at, max(started_at) AS last_at, count(DISTINCT call_id) AS calls
  FROM uses GROUP BY project, program, command, setting
), habits AS (
  SELECT s.project, s.program, s.command, s.setting, s.calls
  FROM spans s JOIN runs r ON r.project = s.project AND r.command = s.command AND r.started_at >= s.first_at
  LEFT ANTI JOIN (SELECT project, fix FROM lesson_calls WHERE template IN ('variable', 'first_step', 'worktree_step') AND NOT is_stale) l
    ON l.project = s.project AND strpos(l.fix, s.setting) > 0
  GROUP BY s.project, s.program, s.command, s.setting, s.calls, s.last_at
  HAVING s.calls > 1 AND s.calls >= ${min_share} * count(DISTINCT r.call_id) AND max(r.started_at) <= s.last_at
), widest AS (
  -- The whole program is named only if that takes in more than one of its subcommands does.
  SELECT * FROM habits
  QUALIFY row_number() OVER (PARTITION BY project, program, setting ORDER BY calls DESC, length(command) DESC, command) = 1
), listed AS (
  SELECT w.project, w.setting, array_to_string(array_sort(array_agg(DISTINCT w.command)), chr(10)) AS commands, array_agg(DISTINCT u.call_id) AS call_ids
  FROM widest w JOIN uses u ON u.project = w.project AND u.command = w.command AND u.setting = w.setting
  GROUP BY w.project, w.setting
  -- An agent keeps editors and pagers away in any project, without being told.
  HAVING count(DISTINCT u.session_id) >= ${min_sessions} AND NOT regexp_like(w.setting, '^\w*(EDITOR|PAGER|COLOR)=')
)
-- Those that stand before the same commands are one lesson.
SELECT 'workaround' AS template, array_to_string(array_sort(settings), chr(10)) AS subject, commands AS fix, unnest(call_ids) AS call_id
FROM (SELECT commands, array_agg(setting) AS settings, array_distinct(flatten(array_agg(call_ids))) AS call_ids FROM listed GROUP BY project, commands)
