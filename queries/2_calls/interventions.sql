-- purpose: One row for each time that the hook spoke, or would have but for a trial. Until its session is stored,
--   it has no project, and `call_id` is worked out from the client's id.
-- view: public, inline
SELECT h.session_id, coalesce(c.call_id, h.agent || ':' || h.native_id) AS call_id, h.agent, s.project, h.at, h.source, h.action, h.is_withheld
FROM hook_records h
CROSS JOIN scope
LEFT JOIN sessions s ON s.session_id = h.session_id
LEFT JOIN (SELECT session_id, native_id, min(call_id) AS call_id FROM call_facts GROUP BY session_id, native_id) c
  ON c.session_id = h.session_id AND c.native_id = h.native_id
WHERE (scope.since IS NULL OR h.at >= scope.since) AND (scope.until IS NULL OR h.at < scope.until)
  AND (scope.agent IS NULL OR h.agent = scope.agent) AND ((scope.project IS NULL AND scope.tag_keys IS NULL) OR s.session_id IS NOT NULL)
