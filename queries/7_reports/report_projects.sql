-- purpose: Each project's size and failures. A declined plan or a cancelled call is no failure.
WITH outcomes AS (
  SELECT project, sum(calls) AS calls, sum(calls_with_outcome) AS calls_with_outcome, sum(failed_calls) AS failed_calls
  FROM session_totals GROUP BY project
), sizes AS (
  SELECT project, count(*) AS sessions FROM sessions GROUP BY project
), found AS (
  SELECT project, count(*) AS findings FROM findings WHERE NOT is_experimental GROUP BY project
)
SELECT o.project, s.sessions, o.calls, o.calls_with_outcome, o.failed_calls, coalesce(f.findings, 0) AS findings
FROM outcomes o
JOIN sizes s ON (s.project IS NOT DISTINCT FROM o.project)
LEFT JOIN found f ON (f.project IS NOT DISTINCT FROM o.project)
