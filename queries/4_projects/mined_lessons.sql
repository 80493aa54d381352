-- purpose: The remedies that stand up to the project's other calls, with the failures that each would have spared. `exceptions` counts the calls
--   that worked without the remedy. A lesson is stale once such a call follows its last failure. A first step is needed only
--   at times, so it is stale when so many sessions have since done without it that chance is an unlikely cause.
-- threshold: min_agreement = 0.35, share of the failing sessions that must have used the remedy
-- threshold: min_confidence = 0.6, share of the calls without the remedy that must have failed
-- view: fixed joins
WITH trials AS (
  SELECT call_id, session_id, project, program, started_at, line, folder, setup, signature FROM setbacks
  UNION ALL SELECT call_id, session_id, project, program, started_at, line, folder, setup, NULL FROM successes
), bare AS (
  -- The calls that did the same without the remedy.
  SELECT DISTINCT a.lesson, t.call_id, t.session_id, t.started_at, t.signature IS NOT NULL AS failed
  FROM remedies a JOIN trials t ON t.project = a.project AND t.program = a.program
  WHERE coalesce(array_has(a.signatures, t.signature), true) AND (t.signature IS NOT NULL OR a.template <> 'quoting')
    AND array_has_all(string_to_array(replace(t.line, '=', '= '), ' '), a.trigger)
    AND CASE WHEN a.template = 'variable' THEN strpos(t.setup, split_part(a.fix, '=', 1)) = 0
             WHEN a.template = 'folder' THEN array_has(a.folders, t.folder)
             WHEN a.template IN ('rewrite', 'parameter') THEN
               array_has_all(array_append(a.trigger, '...'), string_to_array(replace(a.fix, '=', '= '), ' '))
               OR NOT array_has_all(string_to_array(replace(t.line, '=', '= ') || ' ...', ' '),
                                    array_except(string_to_array(replace(a.fix, '=', '= '), ' '), a.trigger))
             ELSE true END
), prepared AS (
  SELECT DISTINCT a.lesson, s.session_id FROM remedies a
  JOIN successes s ON s.project = a.project AND s.program = split_part(substr_index(a.fix, ' && ', -1), ' ', 1)
  WHERE a.template = 'first_step' AND starts_with(s.line || ' ', substr_index(a.fix, ' && ', -1) || ' ')
), by_session AS (
  SELECT b.lesson, b.session_id, count(*) FILTER (WHERE failed) AS failures, count(*) FILTER (WHERE NOT failed) AS passes,
         max(CASE WHEN failed THEN started_at END) AS failed_at, max(CASE WHEN NOT failed THEN started_at END) AS passed_at,
         count(p.lesson) > 0 AS took_step
  FROM prepared p RIGHT JOIN bare b ON p.lesson = b.lesson AND p.session_id = b.session_id
  GROUP BY b.lesson, b.session_id
), tallied AS (
  SELECT lesson, count(*) FILTER (WHERE failures > 0) AS sessions, sum(failures) AS failures, sum(passes) AS passes,
         bool_or(passed_at > last_at) AS has_passed_since,
         count(*) FILTER (WHERE failures = 0 AND NOT took_step) AS spared,
         count(*) FILTER (WHERE failures = 0 AND NOT took_step AND passed_at > last_at) AS spared_since
  FROM (SELECT *, max(failed_at) OVER (PARTITION BY lesson) AS last_at FROM by_session) GROUP BY lesson
), sound AS (
  SELECT a.*, CASE WHEN a.template = 'first_step' THEN t.spared ELSE t.passes END AS exceptions,
         CASE WHEN a.template = 'first_step'
              THEN power(1 - t.sessions / (t.sessions + t.spared - t.spared_since + 1.0), t.spared_since) < 0.1
              ELSE coalesce(t.has_passed_since, false) END AS is_stale
  FROM tallied t JOIN remedies a ON a.lesson = t.lesson
  WHERE a.fix_sessions >= ${min_agreement} * t.sessions AND a.chance_sessions * 2 < a.fix_sessions
    AND CASE WHEN a.template = 'first_step' THEN t.sessions * 5 >= t.spared
             -- A tool depends on little but its parameters. If these have ever worked, the cause lies in others.
             WHEN a.template = 'parameter' THEN t.passes = 0
             ELSE t.failures >= ${min_confidence} * (t.failures + t.passes) END
  QUALIFY row_number() OVER (PARTITION BY a.project, a.template, a.subject ORDER BY a.fix_sessions DESC, length(a.fix) DESC, a.fix) = 1
)
SELECT s.project, b.call_id, b.session_id, s.template, s.subject, s.fix, s.fix_sessions, s.exceptions,
       s.is_echoed AND s.exceptions = 0 AS is_certain, s.is_stale
FROM sound s JOIN bare b ON b.lesson = s.lesson AND b.failed
