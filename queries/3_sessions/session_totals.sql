-- purpose: The size of each session that made a call. `client_version` is that of its last call whose success shows.
-- view: kept
SELECT session_id, agent, project, count(*) AS calls, count(*) FILTER (WHERE shows_success) AS calls_with_outcome,
       count(*) FILTER (WHERE shows_success AND outcome IN ('error', 'denied', 'timeout')) AS failed_calls,
       min(started_at) AS first_call_at, max(started_at) AS last_call_at,
       last_value(client_version ORDER BY started_at NULLS FIRST, client_version)
         FILTER (WHERE shows_success AND client_version IS NOT NULL) AS client_version
FROM call_facts
GROUP BY session_id, agent, project
