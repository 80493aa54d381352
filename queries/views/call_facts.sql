-- purpose: Each call with its outcome and its place in its thread. `target` is what it worked on.
--   `prompt` is `approved`, `refused`, `unanswered` or `none`, and null where the log does not tell.
WITH judged AS (
  SELECT c.*, r.ended_at, r.exit_code, r.output_bytes, r.output_hash,
         coalesce(v.outcome, 'unknown') AS outcome, v.cause, v.subcause, v.person_said, v.prompt,
         CASE WHEN v.outcome <> 'ok' THEN r.output_head END AS message,
         row_number() OVER (
           PARTITION BY c.thread_id ORDER BY c.started_at, c.source_line, c.ordinal, c.call_id) AS position
  FROM chosen_calls c
  LEFT JOIN results r ON r.call_id = c.call_id
  LEFT JOIN verdicts v ON v.call_id = c.call_id
), stepped AS (
  SELECT *, min(position) OVER (PARTITION BY thread_id, coalesce(request_id, call_id)) AS step_start
  FROM judged
)
SELECT * EXCLUDE (message, step_start, position),
       CAST(position AS BIGINT) AS position,
       CAST(dense_rank() OVER (PARTITION BY thread_id ORDER BY step_start) AS BIGINT) AS step,
       (CAST(ended_at AS BIGINT) - CAST(started_at AS BIGINT)) / 1000 AS duration_ms,
       btrim(regexp_replace(message, '</?tool_use_error>|\x1b\[[0-9;]*[A-Za-z]', '', 'g')) AS error,
       coalesce(
         command,
         CASE WHEN action = 'search' THEN subject END,
         CASE WHEN starts_with(path, project || '/') THEN
           regexp_replace(substr(path, length(project) + 2), '^\.claude/worktrees/[^/]+/', '') END,
         path, subject) AS target
FROM stepped
