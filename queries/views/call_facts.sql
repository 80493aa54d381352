-- purpose: Each call with its outcome and its place in its thread. `target` is what it worked on.
--   `prompt` is `approved`, `refused`, `unanswered` or `none`, and null where the log does not tell.
--   `shows_success` is false where only failures could be seen, so that no rate may count the call.
WITH placed AS (
  -- Windows sort whole rows, so they get narrow ones.
  SELECT c.call_id, c.thread_id, c.request_id, c.action, coalesce(v.outcome, 'unknown') AS outcome, v.subcause,
         row_number() OVER (
           PARTITION BY c.thread_id ORDER BY c.started_at, c.ordinal, c.source_line, c.call_id) AS position
  FROM chosen_calls c LEFT JOIN outcomes v ON v.call_id = c.call_id
), started AS (
  SELECT call_id, thread_id, position, min(position) OVER (PARTITION BY thread_id, coalesce(request_id, call_id)) AS step_start,
         outcome <> 'unknown'
           AND max(CASE WHEN outcome = 'ok' THEN 2 WHEN subcause = 'no_status' THEN 1 ELSE 0 END)
                 OVER (PARTITION BY thread_id, action) <> 1 AS shows_success
  FROM placed
), stepped AS (
  SELECT call_id, shows_success, CAST(position AS BIGINT) AS position,
         CAST(dense_rank() OVER (PARTITION BY thread_id ORDER BY step_start) AS BIGINT) AS step
  FROM started
), ended AS (
  SELECT r.call_id, r.ended_at, r.duration_ms AS stated_ms, r.exit_code, r.output_bytes, r.output_hash, v.outcome, v.cause,
         v.subcause, v.person_said, v.prompt, v.shows_denials, v.shows_timeouts,
         CASE WHEN v.outcome NOT IN ('ok', 'unknown') THEN r.output_head END AS message
  FROM outcomes v JOIN results r ON r.call_id = v.call_id
), judged AS (
  SELECT c.*, e.* EXCLUDE (call_id, outcome, prompt), s.* EXCLUDE (call_id),
         coalesce(e.outcome, 'unknown') AS outcome, coalesce(e.prompt, a.prompt) AS prompt
  FROM stepped s
  JOIN chosen_calls c ON c.call_id = s.call_id
  LEFT JOIN ended e ON e.call_id = c.call_id
  LEFT JOIN approvals a ON a.call_id = c.call_id
)
SELECT * EXCLUDE (message, stated_ms),
       coalesce(stated_ms, (CAST(ended_at AS BIGINT) - CAST(started_at AS BIGINT)) / 1000) AS duration_ms,
       -- Errors are compared by their first line, so a bare heading must not be all of it.
       regexp_replace(btrim(regexp_replace(replace(message, chr(13) || chr(10), chr(10)), '</?tool_use_error>|\x1b\[[0-9;]*[A-Za-z]', '', 'g')),
                      '(?i)^(error:)\s*\n', '\1 ') AS error,
       coalesce(
         command,
         CASE WHEN action = 'search' THEN subject END,
         CASE WHEN starts_with(path, project || '/')
                   -- Windows ignores letter case.
                   OR ((substr(project, 2, 2) = ':/' OR starts_with(project, '//')) AND starts_with(lower(path), lower(project) || '/')) THEN
           regexp_replace(substr(path, length(project) + 2), '^\.claude/worktrees/[^/]+/', '')
              WHEN starts_with(project, 'benchmark:') AND starts_with(path, cwd || '/') THEN substr(path, length(cwd) + 2) END,
         path, subject) AS target
FROM judged
