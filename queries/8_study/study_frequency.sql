-- purpose: For each session and category, its cases, and the calls and steps in which one could have
--   been seen. The verdicts rest on the share of sessions with a case.
-- threshold: min_sessions = 30, sessions that a verdict needs
-- threshold: min_cases = 5, sessions with a case that the verdict `no_better_than_chance` needs
-- threshold: rare_share = 0.05, share of sessions that a rare category stays under
-- threshold: min_share = 0.05, share of sessions that a supported category lies above
WITH marked AS (
  SELECT category, session_id, call_id, step_id, false AS is_case FROM study_seen
  UNION ALL
  SELECT category, session_id, call_id, step_id, true FROM cases
)
SELECT category, session_id,
       count(DISTINCT call_id) AS calls, count(DISTINCT CASE WHEN is_case THEN call_id END) AS case_calls,
       count(DISTINCT step_id) AS steps, count(DISTINCT CASE WHEN is_case THEN step_id END) AS case_steps
FROM marked
GROUP BY category, session_id
