-- purpose: Single commands that timed out, or that finished within a limit of their own. `took_ms` is the time
--   that one is known to have needed, in the background if it was moved there.
-- view: kept
SELECT c.call_id, c.session_id, c.agent, c.project, c.started_at, c.outcome, c.timeout_ms, c.duration_ms, s.family,
       CASE WHEN c.outcome = 'ok' THEN c.duration_ms
            ELSE (CAST(e.happened_at AS BIGINT) - CAST(c.started_at AS BIGINT)) / 1000 END AS took_ms
FROM call_facts c
JOIN shell_calls s ON s.call_id = c.call_id
LEFT JOIN event_facts e ON e.call_id = c.call_id AND e.kind = 'background_end' AND e.details['status'] = 'completed'
WHERE (c.outcome = 'timeout' OR (c.outcome = 'ok' AND c.duration_ms < c.timeout_ms))
  AND s.working_parts = 1 AND NOT s.sleeps AND NOT coalesce(c.in_background, false)
