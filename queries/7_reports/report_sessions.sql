-- purpose: Each session's size and cost, and the steps that its findings wasted. It starts with its first call, if it made one.
WITH wasted AS (
  SELECT session_id, count(DISTINCT step_id) AS steps FROM cases WHERE is_waste GROUP BY session_id
), costs AS (
  SELECT session_id, sum(nanos) AS nanos FROM session_costs GROUP BY session_id
)
SELECT s.session_id, s.agent, s.project, coalesce(t.first_call_at, s.started_at) AS started_at, coalesce(t.calls, 0) AS calls,
       coalesce(t.calls_with_outcome, 0) AS calls_with_outcome, coalesce(t.failed_calls, 0) AS failed_calls,
       coalesce(w.steps, 0) AS wasted_steps, c.nanos
FROM sessions s
LEFT JOIN session_totals t ON t.session_id = s.session_id
LEFT JOIN wasted w ON w.session_id = s.session_id
LEFT JOIN costs c ON c.session_id = s.session_id
