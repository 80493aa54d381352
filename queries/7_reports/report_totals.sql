-- purpose: The size of the history that a report covers.
SELECT *
FROM (SELECT count(*) AS sessions, count(DISTINCT project) AS projects FROM sessions)
CROSS JOIN (SELECT coalesce(sum(calls), 0) AS calls, coalesce(sum(calls_with_outcome), 0) AS calls_with_outcome,
                   min(first_call_at) AS first_call_at, max(last_call_at) AS last_call_at
            FROM session_totals)
