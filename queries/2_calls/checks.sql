-- purpose: Each call that ran tests, a linter or a build, and whether that failed. A pipe can hide the
--   status, so the summary lines of common tools count too. `passed` is null where neither tells.
-- view: kept
WITH runs AS (
  SELECT call_id, bool_or(checks = 'test') AS runs_tests, bool_and(status_shows) AS status_shows,
         first_value(btrim(line) ORDER BY checks = 'test' DESC, part DESC) AS line
  FROM commands WHERE checks IS NOT NULL AND NOT is_nested GROUP BY call_id
), outputs AS (
  SELECT k.*, regexp_replace(concat(r.output_head, chr(10), r.output_tail), '\x1b\[[0-9;]*[A-Za-z]', '', 'g') AS output
  FROM runs k JOIN results r ON r.call_id = k.call_id
), marked AS (
  SELECT o.* EXCLUDE (output), c.session_id, c.thread_id, c.position, c.step, c.outcome, c.command,
         c.agent, c.project, c.duration_ms, c.cwd = c.checkout AS is_in_root, c.in_background,
         btrim(regexp_match(output, '(?m)^([ \t]*--- FAIL: .*|FAILED [(\w].*|\(fail\) .*|[ \t]*[1-9]\d* fail(?:ed|ing)?$|=+ .*(?-u:\b)[1-9]\d* failed.*|[ \t]*Tests?:?\s+[1-9]\d* failed.*|test result: FAILED.*|Failed! +- Failed.*)')[1]) AS failed_test,
         btrim(regexp_match(output, '(?m)^(FAIL\s.*|Build FAILED.*|error(?:\[E\d+\]|: could not compile|: script ".*" exited).*|\S.*(?-u:\b)error (?:TS|CS)\d+.*|\[[\w:-]+\] ERROR task failed|[1-9]\d* issues?:$|✖ \d+ problems? \([1-9].*|make: \*\*\* .*Error \d+)')[1]) AS failed_other
  FROM outputs o JOIN call_facts c ON c.call_id = o.call_id
  WHERE c.outcome IN ('ok', 'error') OR c.subcause = 'no_status'
)
SELECT m.* EXCLUDE (failed_test, failed_other), coalesce(failed_test, failed_other) AS failure_line,
       failed_test IS NOT NULL OR coalesce(runs_tests AND f.family = 'test' AND failed_other IS NULL, false) AS tests_failed,
       CASE WHEN failed_test IS NOT NULL OR failed_other IS NOT NULL OR f.family IN ('test', 'lint', 'build') THEN false
            WHEN m.outcome = 'ok' THEN true END AS passed
FROM marked m LEFT JOIN error_families f ON f.call_id = m.call_id
