-- id: audit.hidden_failure
-- version: 1
-- purpose: Tests, a linter or a build printed a failure, but a pipe, `;` or `|| true` made the call a
--   success. A thread's such calls make one finding.
-- status: harmless
-- layer: observability
-- false alarms: The same call also prints an old log. The agent usually reads the failure all the same.
SELECT thread_id AS finding_key, call_id, false AS is_waste,
       concat(CASE WHEN count(*) OVER (PARTITION BY thread_id) > 1
                   THEN count(*) OVER (PARTITION BY thread_id) || ' failed checks were logged as successes, first `'
                   ELSE 'A failed check was logged as a success: `' END,
              left(first_value(shown) OVER (PARTITION BY thread_id ORDER BY position), 120), '`') AS summary
FROM (SELECT *, btrim(regexp_replace(command, '^cd \S+ && |\s+', ' ', 'g')) AS shown FROM checks
      WHERE outcome = 'ok' AND NOT status_shows AND failure_line IS NOT NULL)
