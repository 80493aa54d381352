-- purpose: The size of the history that a report covers.
SELECT *
FROM (SELECT count(*) AS sessions, count(DISTINCT project) AS projects FROM sessions)
CROSS JOIN (SELECT count(*) AS calls, count(*) FILTER (WHERE shows_success) AS calls_with_outcome,
                   min(started_at) AS first_call_at, max(started_at) AS last_call_at
            FROM call_facts)
