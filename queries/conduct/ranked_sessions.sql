-- purpose: Each project's sessions in order of time, with the calls whose success shows.
WITH sized AS (
  SELECT c.session_id, count(*) AS calls, max(c.client_version) AS version FROM call_facts c WHERE c.shows_success GROUP BY c.session_id
)
SELECT s.session_id, s.agent, s.project, s.started_at, z.calls, z.version,
       CAST(row_number() OVER (PARTITION BY s.agent, s.project ORDER BY s.started_at, s.session_id) AS BIGINT) AS rank
FROM sessions s JOIN sized z ON z.session_id = s.session_id
WHERE s.project IS NOT NULL AND s.started_at IS NOT NULL
