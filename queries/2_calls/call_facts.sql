-- purpose: Each call with its outcome and its place in its thread. `target` is what it worked on, and
--   `file` its path below the checkout.
--   `prompt` is `approved`, `refused`, `unanswered` or `none`, and null where the log does not tell.
--   `shows_success` is false where only failures could be seen, so that no rate may count the call.
--   Its cost is `cost_ms`, at most ten minutes, and `tokens`, which the calls of one step share and which
--   leave out cache reads. `step_nanos` is what its step added to the bill, in billionths of a dollar.
-- view: fixed joins, kept
WITH placed AS (
  -- Windows sort whole rows, so they get narrow ones.
  SELECT call_id, thread_id, coalesce(request_id, call_id) AS step_id,
         CAST(row_number() OVER (PARTITION BY thread_id ORDER BY started_at, ordinal, source_line, call_id) AS BIGINT) AS position
  FROM chosen_calls
), steps AS (
  SELECT call_ids, positions, CAST(row_number() OVER (PARTITION BY thread_id ORDER BY first_position) AS BIGINT) AS step
  FROM (SELECT thread_id, min(position) AS first_position, array_agg(call_id) AS call_ids, array_agg(position) AS positions
        FROM placed GROUP BY thread_id, step_id)
), stepped AS (
  SELECT unnest(call_ids) AS call_id, unnest(positions) AS position, step FROM steps
), blind AS (
  -- Where results show no status, only the failures of that action can be seen.
  SELECT c.thread_id, c.action FROM outcomes v JOIN chosen_calls c ON v.call_id = c.call_id
  GROUP BY c.thread_id, c.action
  HAVING bool_or(v.subcause = 'no_status') AND NOT bool_or(v.outcome = 'ok')
), steps_paid AS (
  -- One step more or less changes the bill by its output, and by one reading of the context. What it wrote to the cache, the next would have.
  SELECT r.*, TRY_CAST(1e9 * (p.output_usd + r.context_tokens
                              * CASE WHEN r.cache_read_tokens > 0 OR r.cache_write_tokens > 0 THEN p.read_rate ELSE p.fresh_rate END) AS BIGINT) AS nanos
  FROM priced_requests p RIGHT JOIN requests r ON p.request_id = r.request_id
), judged AS (
  SELECT c.* EXCLUDE (paths, shell_commands, reading_id, tool_input), e.* EXCLUDE (call_id, outcome, prompt), s.* EXCLUDE (call_id),
         coalesce(e.outcome, 'unknown') AS outcome, coalesce(e.prompt, a.prompt) AS prompt,
         coalesce(e.stated_ms, (CAST(e.ended_at AS BIGINT) - CAST(c.started_at AS BIGINT)) / 1000) AS duration_ms,
         r.input_tokens + coalesce(r.cache_write_tokens, 0) + coalesce(r.output_tokens, 0) AS tokens,
         r.output_tokens, r.nanos AS step_nanos, r.context_tokens, r.model, coalesce(e.outcome, 'unknown') <> 'unknown' AND b.thread_id IS NULL AS shows_success,
         z.session_id IS NOT NULL AS is_sealed
  FROM sealed_sessions z RIGHT JOIN (blind b RIGHT JOIN (approvals a
  RIGHT JOIN (steps_paid r
    RIGHT JOIN (outcomes e
      RIGHT JOIN (stepped s JOIN chosen_calls c ON c.call_id = s.call_id) ON e.call_id = c.call_id)
    ON r.request_id = c.request_id) ON a.call_id = c.call_id) ON b.thread_id = c.thread_id AND b.action = c.action)
  ON z.session_id = c.session_id
), located AS (
  SELECT *, regexp_replace(
              CASE WHEN starts_with(path, checkout || '/')
                        -- Windows ignores letter case.
                        OR ((substr(checkout, 2, 2) = ':/' OR starts_with(checkout, '//')) AND starts_with(lower(path), lower(checkout) || '/'))
                   THEN substr(path, length(checkout) + 2)
                   WHEN starts_with(path, project || '/') THEN substr(path, length(project) + 2)
                   WHEN starts_with(project, 'benchmark:') AND starts_with(path, cwd || '/') THEN substr(path, length(cwd) + 2) END,
              '^\.claude/worktrees/[^/]+/', '') AS file
  FROM judged
)
SELECT * EXCLUDE (message, stated_ms), coalesce(request_id, call_id) AS step_id,
       -- A refusal's time is a person's or a prompt's. A call that took longer than its limit waited for approval.
       CASE WHEN outcome IN ('denied', 'declined') OR coalesce(duration_ms, -1) < 0 THEN NULL
            WHEN outcome = 'timeout' THEN least(duration_ms, timeout_ms, 600000)
            WHEN action = 'delegate' OR duration_ms <= coalesce(timeout_ms, 120000) THEN least(duration_ms, 600000)
       END AS cost_ms,
       -- Errors are compared by their first line, so a bare heading must not be all of it.
       regexp_replace(btrim(regexp_replace(replace(message, chr(13) || chr(10), chr(10)), '</?tool_use_error>|\x1b\[[0-9;]*[A-Za-z]', '', 'g')),
                      '(?i)^(error:)\s*\n', '\1 ') AS error,
       coalesce(
         command,
         CASE WHEN action = 'search' THEN subject END,
         file, path, subject) AS target
FROM located
