-- purpose: For each failing command, the remedy that is worth holding against the project's other calls. A command may need one first
--   step for one failure, and another for another. `agreeing` counts the sessions that used the remedy, or ran the same program for
--   the step. `respellings` are the options that other sessions put in for the same failure.
-- view: fixed joins
WITH respellings AS (
  SELECT a.lesson, array_agg(DISTINCT v.added[1]) AS words
  FROM (SELECT lesson, project, program, unnest(signatures) AS signature FROM remedies WHERE template = 'rewrite') a
  JOIN (SELECT project, program, signature, array_except(next_words, words) AS added FROM variants WHERE next_program = program) v
    ON v.project = a.project AND v.program = a.program AND v.signature = a.signature
  WHERE cardinality(v.added) = 1 AND starts_with(v.added[1], '-')
  GROUP BY a.lesson
), credible AS (
  SELECT a.*, r.words AS respellings, CASE WHEN template = 'first_step' THEN split_part(fix, ' ', 1) END AS step_program
  FROM respellings r RIGHT JOIN remedies a ON r.lesson = a.lesson
  -- Something is run between most failures and their retries, so a step may have few retries against it. If any option helps, none does.
  WHERE chance_sessions * CASE WHEN template = 'first_step' THEN 6 ELSE 2 END < fix_sessions
    AND coalesce(cardinality(array_except(r.words, string_to_array(fix, ' '))), 0) < fix_sessions
)
SELECT * EXCLUDE (step_program, chance_sessions), max(fix_sessions) OVER (PARTITION BY project, template, subject, step_program) AS agreeing
FROM credible
QUALIFY row_number() OVER (PARTITION BY project, template, subject, step_program ORDER BY is_whole DESC, fix_sessions DESC, length(fix) DESC, fix) = 1
