-- purpose: The remedies that stand up to the project's other calls, with the failures that each would have spared. `exceptions` counts the calls
--   that worked without the remedy. A lesson is stale once such a call follows its last failure. A first step is needed only
--   at times, so it is stale when so many sessions have since done without it that chance is an unlikely cause.
-- threshold: min_agreement = 0.35, share of the failing sessions that must have used the remedy
-- threshold: min_confidence = 0.6, share of the calls without the remedy that must have failed
-- view: fixed joins
WITH runs AS (
  SELECT call_id, session_id, project, program, family, started_at, line, folder, setup, looks, signature FROM setbacks
  UNION ALL
  SELECT s.call_id, s.session_id, project, program, family, started_at, line, folder, setup, looks, NULL
  FROM (SELECT call_id FROM symptoms WHERE is_doubtful) d RIGHT ANTI JOIN successes s ON d.call_id = s.call_id
), trials AS (
  SELECT r.*, regexp_replace(concat(r.line, ' ', r.setup), '([=:])|[/\n]', '\1 ', 'g') AS spaced
  FROM (SELECT DISTINCT project, program FROM remedies) a JOIN runs r ON r.project = a.project AND r.program = a.program
), respellings AS (
  -- What other sessions put in for the same failure is a remedy too, and no exception.
  SELECT a.lesson, flatten(array_agg(v.added)) AS words
  FROM remedies a JOIN (SELECT project, program, signature, array_except(next_words, words) AS added FROM variants WHERE next_program = program) v
    ON v.project = a.project AND v.program = a.program
  WHERE a.template = 'rewrite' AND array_has(a.signatures, v.signature) AND cardinality(v.added) = 1 AND starts_with(v.added[1], '-')
  GROUP BY a.lesson
), alike AS (
  SELECT a.lesson, t.call_id, t.session_id, t.started_at, t.family, t.looks, t.signature IS NOT NULL AS failed
  FROM (SELECT a.*, r.words AS respellings, trigger[-1] AS last_word, regexp_match(fix, '[^ =]{6,}$')[1] AS value
        FROM respellings r RIGHT JOIN remedies a ON r.lesson = a.lesson) a
  JOIN trials t ON t.project = a.project AND t.program = a.program AND strpos(t.line, a.last_word) > 0
  WHERE coalesce(array_has(a.signatures, t.signature), true) AND (t.signature IS NOT NULL OR a.template <> 'quoting')
    AND array_has_all(string_to_array(t.spaced, ' '), a.trigger) AND (a.template IN ('rewrite', 'parameter', 'other_tool', 'prefix') OR starts_with(t.line, a.subject))
    AND (t.signature IS NOT NULL OR array_has_any(string_to_array(t.spaced, ' '), a.respellings) IS NOT TRUE)
    -- An option may give what a variable does.
    AND CASE WHEN a.template = 'variable' THEN strpos(t.setup, split_part(a.fix, '=', 1)) = 0 AND coalesce(strpos(t.line, a.value), 0) = 0
             WHEN a.template = 'prefix' THEN strpos(t.line, a.fix) = 0
             WHEN a.template = 'folder' THEN array_has(a.folders, t.folder)
             WHEN a.template IN ('rewrite', 'parameter') THEN cardinality(a.marks) = 0 OR NOT array_has_all(string_to_array(t.spaced, ' '), a.marks)
             ELSE true END
), bare AS (
  -- The calls that did the same without the remedy. Asking a program for its version or its help is not the same.
  SELECT DISTINCT lesson, call_id, session_id, started_at, failed, is_same_family
  FROM (SELECT *, bool_or(failed) OVER (PARTITION BY lesson, family, looks) AS is_same_family FROM alike) WHERE is_same_family OR NOT looks
), prepared AS (
  SELECT DISTINCT a.lesson, s.session_id
  FROM (SELECT lesson, project, regexp_replace(fix, '^(cd .* && )?(\w+=\S* )*| \.\.\..*', '', 'g') AS step FROM remedies WHERE template = 'first_step') a
  JOIN successes s ON s.project = a.project AND s.program = split_part(a.step, ' ', 1)
  WHERE starts_with(s.line || ' ', a.step || ' ')
), by_session AS (
  SELECT b.lesson, b.session_id, count(*) FILTER (WHERE failed) AS failures, count(*) FILTER (WHERE NOT failed) AS passes,
         max(CASE WHEN failed THEN started_at END) AS failed_at, max(CASE WHEN is_same_family AND NOT failed THEN started_at END) AS passed_at,
         min(CASE WHEN NOT failed THEN started_at END) AS first_passed_at, min(CASE WHEN failed THEN call_id END) AS first_failure,
         count(p.lesson) > 0 AS took_step
  FROM prepared p RIGHT JOIN bare b ON p.lesson = b.lesson AND p.session_id = b.session_id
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
         -- Sessions that ran one program for the step agree, even if in other words.
         max(a.fix_sessions) OVER (PARTITION BY a.project, a.subject, CASE WHEN a.template = 'first_step' THEN split_part(a.fix, ' ', 1) ELSE a.lesson END) AS agreeing,
         CASE WHEN a.template = 'first_step' THEN t.spared ELSE t.passes END AS exceptions,
         CASE WHEN a.template = 'first_step'
              THEN power(1 - t.sessions / (t.sessions + t.spared - t.spared_since + 1.0), t.spared_since) < 0.1
              ELSE coalesce(t.has_passed_since, false) END AS is_stale
  FROM tallied t JOIN remedies a ON a.lesson = t.lesson
  -- If the wider command passed only after the last failure, the cause has gone, and was not in a part of it.
  QUALIFY a.narrowing = 0 OR min(t.first_passed_at) OVER (PARTITION BY a.project, a.program, a.template) < t.failed_at
), sound AS (
  SELECT * FROM weighed
  WHERE agreeing >= ${min_agreement} * sessions AND chance_sessions * 2 < fix_sessions
    AND CASE WHEN template = 'first_step' THEN sessions * 5 >= spared
             -- A tool depends on little but its parameters. If these have ever worked, the cause lies in others.
             WHEN template = 'parameter' THEN passes = 0
             ELSE failures >= ${min_confidence} * (failures + passes) END
  -- A command may need one step for one failure, and another for another.
  QUALIFY row_number() OVER (PARTITION BY project, template, subject, CASE WHEN template = 'first_step' THEN split_part(fix, ' ', 1) END
                             ORDER BY is_whole DESC, fix_sessions DESC, length(fix) DESC, fix) = 1
), widest AS (
  -- Of the lessons that explain the same failures, a narrower one must have fewer exceptions.
  SELECT * FROM sound
  QUALIFY row_number() OVER (PARTITION BY project, program, template, first_failure, failures
                             ORDER BY is_stale, template = 'first_step' AND narrowing > 0, exceptions, narrowing, fix_sessions DESC, length(subject) DESC, subject, fix) = 1
)
SELECT s.project, b.call_id, b.session_id, s.template, s.subject, concat(s.fix, CASE WHEN NOT s.is_whole THEN ' ...' END) AS fix, s.fix_sessions, s.exceptions,
       s.is_echoed AND s.exceptions = 0 AS is_certain, s.is_stale
FROM (SELECT * FROM widest QUALIFY is_stale = bool_and(is_stale) OVER (PARTITION BY project, template, subject)) s
JOIN bare b ON b.lesson = s.lesson AND b.failed
