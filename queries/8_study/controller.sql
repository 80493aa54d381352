-- purpose: The steps at which each rule of a controller would fire. Every window ends at the present
--   step, and a rule fires when its condition becomes true, not while it stays so.
-- threshold: test_failures = 1, failing test runs in a row, after a write of source, for `debug`
-- threshold: denials = 15, refusals for `tighten`
-- threshold: recent_steps = 20, steps in which refusals, successes and writes of source are counted
-- threshold: repeats = 3, times that one call is made without progress, for `plan`
-- threshold: timeouts = 3, timeouts of a thread for `change_approach`
-- threshold: context_share = 0.8, share of the window for `compact`
-- threshold: window_tokens = 200000, window to assume where a request gives none, until a request exceeds it
-- threshold: success_share = 0.5, share of recent calls that must succeed, or else `replan`
-- threshold: budget_steps = 100, steps of one turn for `stop`
-- threshold: successes = 30, calls that succeed in a row, for `suggest_loosening`
WITH totals AS (
  SELECT *, sum(denials) OVER past AS all_denials, sum(timeouts) OVER past AS all_timeouts,
         sum(successes) OVER past AS all_successes, sum(failures) OVER past AS all_failures,
         sum(test_passes) OVER past AS all_passes, max(CASE WHEN source_writes > 0 THEN step END) OVER past AS last_write,
         max(context_tokens) OVER past AS most_tokens
  FROM step_facts
  WINDOW past AS (PARTITION BY thread_id ORDER BY step ROWS UNBOUNDED PRECEDING)
), recent AS (
  SELECT *, all_denials - lag(all_denials, ${recent_steps}, 0) OVER thread AS recent_denials,
         all_successes - lag(all_successes, ${recent_steps}, 0) OVER thread AS recent_successes,
         all_failures - lag(all_failures, ${recent_steps}, 0) OVER thread AS recent_failures,
         sum(test_failures) OVER (PARTITION BY thread_id, all_passes ORDER BY step) AS failing_runs,
         sum(CASE WHEN failures = 0 THEN successes ELSE 0 END) OVER (PARTITION BY thread_id, all_failures ORDER BY step) AS streak,
         row_number() OVER (PARTITION BY thread_id, turn ORDER BY step) AS turn_steps
  FROM totals
  WINDOW thread AS (PARTITION BY thread_id ORDER BY step)
), conditions AS (
  SELECT *, recent_denials >= ${denials} AS is_refused,
         coalesce(context_tokens >= ${context_share} * coalesce(context_window, CASE WHEN most_tokens <= ${window_tokens} THEN ${window_tokens} END), false) AS is_full,
         step > ${recent_steps} AND recent_successes < ${success_share} * (recent_successes + recent_failures) AS is_failing
  FROM recent
), fired AS (
  SELECT session_id, thread_id, step, turn, started_at, [
    CASE WHEN test_failures > 0 AND failing_runs = ${test_failures} AND step - last_write < ${recent_steps} THEN 'debug' END,
    CASE WHEN is_refused AND NOT lag(is_refused, 1, false) OVER thread THEN 'tighten' END,
    CASE WHEN repeats = ${repeats} THEN 'plan' END,
    CASE WHEN all_timeouts >= ${timeouts} AND all_timeouts - timeouts < ${timeouts} THEN 'change_approach' END,
    CASE WHEN is_full AND NOT lag(is_full, 1, false) OVER thread THEN 'compact' END,
    CASE WHEN is_failing AND NOT lag(is_failing, 1, false) OVER thread THEN 'replan' END,
    CASE WHEN turn_steps = ${budget_steps} THEN 'stop' END,
    CASE WHEN failures = 0 AND streak >= ${successes} AND streak - successes < ${successes} THEN 'suggest_loosening' END] AS rules
  FROM conditions
  WINDOW thread AS (PARTITION BY thread_id ORDER BY step)
)
SELECT * FROM (SELECT * EXCLUDE (rules), unnest(rules) AS rule FROM fired) WHERE rule IS NOT NULL
