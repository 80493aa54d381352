-- purpose: Our cost of each session beside the client's own, where it logs one and all of the session's requests have a price.
-- view: kept
SELECT c.session_id, sum(c.nanos) AS nanos, min(t.nanos) AS client_nanos
FROM (SELECT session_id, max(TRY_CAST(round(TRY_CAST(details['usd'] AS DOUBLE) * 1e9) AS BIGINT)) AS nanos
      FROM event_facts WHERE kind = 'client_total' GROUP BY session_id) t
JOIN session_costs c ON c.session_id = t.session_id CROSS JOIN scope
-- A time filter may cut a session, but not its total.
WHERE t.nanos IS NOT NULL AND since IS NULL AND until IS NULL
GROUP BY c.session_id HAVING sum(c.unpriced_requests) = 0
