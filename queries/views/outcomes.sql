-- purpose: How each answered call ended: as its log states, else by its agent's messages, else by its
--   flag and exit code. A result that shows neither success nor failure is `unknown//no_status`. An
--   agent without message rules hides its denials and timeouts.
WITH judged AS (
  SELECT a.call_id, v.person_said, v.prompt, a.details['outcome'] IS NOT NULL AS is_stated,
         v.call_id IS NULL OR coalesce(v.hides_denials, false) AS hides_denials,
         v.call_id IS NULL OR coalesce(v.hides_timeouts, false) OR a.action NOT IN ('shell', 'search') AS hides_timeouts,
         CASE WHEN a.details['outcome'] IS NOT NULL THEN concat(a.details['outcome'], '/', coalesce(
                     CASE WHEN a.details['outcome'] IN ('error', 'denied', 'timeout') THEN a.details['cause'] END,
                     CASE WHEN a.details['outcome'] = 'timeout' THEN 'killed'
                          WHEN a.details['outcome'] = 'error' AND a.exit_code <> 0 THEN 'exit'
                          WHEN a.details['outcome'] = 'error' THEN 'other' END))
              WHEN v.verdict IS NOT NULL THEN v.verdict
              WHEN a.exit_code <> 0 THEN 'error/exit'
              WHEN a.is_error THEN 'error/other'
              WHEN NOT a.is_error OR a.exit_code = 0 THEN 'ok'
              WHEN a.action <> 'shell' AND regexp_like(a.output_head, '^(Error|ERROR)(:|\s)') THEN 'error/other'
              ELSE 'unknown//no_status' END AS verdict
  FROM answers a LEFT JOIN verdicts v ON v.call_id = a.call_id
)
SELECT call_id, person_said, prompt, split_part(verdict, '/', 1) AS outcome,
       nullif(split_part(verdict, '/', 2), '') AS cause, nullif(split_part(verdict, '/', 3), '') AS subcause,
       is_stated OR NOT hides_denials OR starts_with(verdict, 'denied') AS shows_denials,
       is_stated OR NOT hides_timeouts OR starts_with(verdict, 'timeout') AS shows_timeouts
FROM judged
