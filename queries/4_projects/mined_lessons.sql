-- purpose: The remedies that stand up to the project's other calls, with the failures that each would have spared. `exceptions` counts the calls
--   that worked without the remedy. A lesson is stale once such a call follows its last failure. A first step is needed only
--   at times, so it is stale when so many sessions have since done without it that chance is an unlikely cause.
-- threshold: min_agreement = 0.35, share of the failing sessions that must have used the remedy
-- threshold: min_confidence = 0.6, share of the calls without the remedy that must have failed
-- view: fixed joins
WITH prepared AS (
  SELECT DISTINCT a.lesson, s.session_id
  FROM (SELECT lesson, project, regexp_replace(fix, '^(cd .* && )?(\w+=\S* )*| \.\.\..*', '', 'g') AS step FROM best_remedies WHERE template = 'first_step') a
  JOIN successes s ON s.project = a.project AND s.program = split_part(a.step, ' ', 1)
  WHERE starts_with(s.line || ' ', a.step || ' ')
), by_session AS (
  SELECT b.lesson, b.session_id, count(*) FILTER (WHERE failed) AS failures, count(*) FILTER (WHERE NOT failed) AS passes,
         max(CASE WHEN failed THEN started_at END) AS failed_at, max(CASE WHEN is_same_family AND NOT failed THEN started_at END) AS passed_at,
         min(CASE WHEN NOT failed THEN started_at END) AS first_passed_at, min(CASE WHEN failed THEN call_id END) AS first_failure,
         count(p.lesson) > 0 AS took_step
  FROM prepared p RIGHT JOIN trials b ON p.lesson = b.lesson AND p.session_id = b.session_id
  GROUP BY b.lesson, b.session_id
), tallied AS (
  SELECT lesson, count(*) FILTER (WHERE failures > 0) AS sessions, sum(failures) AS failures, sum(passes) AS passes,
         min(first_failure) AS first_failure, min(first_passed_at) AS first_passed_at, max(failed_at) AS failed_at,
         bool_or(passed_at > last_at) AS has_passed_since,
         count(*) FILTER (WHERE failures = 0 AND NOT took_step) AS spared,
         count(*) FILTER (WHERE failures = 0 AND NOT took_step AND passed_at > last_at) AS spared_since
  FROM (SELECT *, max(failed_at) OVER (PARTITION BY lesson) AS last_at FROM by_session) GROUP BY lesson
), weighed AS (
  SELECT a.*, t.sessions, t.failures, t.passes, t.spared, t.first_failure,
         CASE WHEN a.template = 'first_step' THEN t.spared ELSE t.passes END AS exceptions,
         CASE WHEN a.template = 'first_step'
              THEN power(1 - t.sessions / (t.sessions + t.spared - t.spared_since + 1.0), t.spared_since) < 0.1
              ELSE coalesce(t.has_passed_since, false) END AS is_stale
  FROM tallied t JOIN best_remedies a ON a.lesson = t.lesson
  -- If the wider command passed only after the last failure, the cause has gone, and was not in a part of it.
  QUALIFY a.narrowing = 0 OR (min(t.first_passed_at) OVER (PARTITION BY a.project, a.program, a.template) > t.failed_at) IS NOT TRUE
), sound AS (
  SELECT * FROM weighed
  WHERE agreeing >= ${min_agreement} * sessions
    AND CASE WHEN template = 'first_step' THEN sessions * 5 >= spared
             -- A tool depends on little but its parameters. If these have ever worked, the cause lies in others.
             WHEN template = 'parameter' THEN passes = 0
             ELSE failures >= ${min_confidence} * (failures + passes) END
  -- Of the lessons that explain the same failures, a narrower one must have fewer exceptions.
  QUALIFY row_number() OVER (PARTITION BY project, program, template, first_failure, failures
                             ORDER BY is_stale, template = 'first_step' AND narrowing > 0, exceptions, narrowing, fix_sessions DESC,
                                      length(subject) DESC, subject, fix) = 1
), said_once AS (
  -- Spellings of one command that have one remedy are one lesson.
  SELECT * FROM (SELECT *, CASE WHEN template <> 'rewrite' THEN regexp_match(subject, '^\S+ ([a-z:]\S*)')[1] END AS subcommand FROM sound)
  QUALIFY row_number() OVER (PARTITION BY project, program, template, fix, subcommand
                             ORDER BY is_stale, sessions DESC, exceptions, narrowing, subject) = 1
)
SELECT s.project, b.call_id, b.session_id, s.template, s.subject, concat(s.fix, CASE WHEN NOT s.is_whole THEN ' ...' END) AS fix, s.fix_sessions, s.exceptions,
       s.is_echoed AND s.exceptions = 0 AS is_certain, s.is_stale
FROM (SELECT * FROM said_once QUALIFY is_stale = bool_and(is_stale) OVER (PARTITION BY project, template, subject)) s
JOIN trials b ON b.lesson = s.lesson AND b.failed
