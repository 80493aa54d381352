-- purpose: Each project's sessions in order of time, with the calls whose success shows.
SELECT s.session_id, s.agent, s.project, s.started_at, z.calls_with_outcome AS calls, z.client_version AS version,
       CAST(row_number() OVER (PARTITION BY s.agent, s.project ORDER BY s.started_at, s.session_id) AS BIGINT) AS rank
FROM sessions s JOIN session_totals z ON z.session_id = s.session_id
WHERE s.project IS NOT NULL AND s.started_at IS NOT NULL AND z.calls_with_outcome > 0
