-- purpose: Commits and finished turns whose last edit of code was followed by no check, or by a failing one. A
--   turn is finished when the agent replies after its last call.
-- view: kept
WITH replies AS (
  SELECT r.session_id, r.started_at FROM (SELECT * FROM requests WHERE kind IS NULL) r LEFT ANTI JOIN call_facts c ON c.request_id = r.request_id
  WHERE NOT r.is_delegate
), ends AS (
  SELECT l.* FROM work_ends l
  LEFT SEMI JOIN replies r ON r.session_id = l.session_id AND r.started_at > l.started_at AND coalesce(r.started_at < l.next_at, true)
  WHERE coalesce(l.next_turn <> l.turn, true) AND l.outcome IN ('ok', 'error')
), finished AS (
  SELECT e.* FROM ends e
  LEFT ANTI JOIN (SELECT session_id, happened_at FROM event_facts WHERE kind IN ('interrupt', 'api_error')) i
    ON i.session_id = e.session_id AND i.happened_at > e.started_at AND coalesce(i.happened_at < e.next_at, true)
  UNION ALL
  SELECT * FROM work_ends WHERE commits
)
SELECT f.call_id, f.session_id, edit.agent, f.project, f.commits, edit.call_id AS edit_id, w.file,
       CASE WHEN f.tried_at >= f.edited_at THEN k.call_id END AS failed_id,
       CASE WHEN f.tried_at >= f.edited_at THEN k.line END AS failed_line
FROM finished f
JOIN call_effects edit ON edit.session_id = f.session_id AND edit.place = f.edited_at
JOIN (SELECT call_id, min(file) AS file FROM writes WHERE kind IN ('source', 'tests') GROUP BY call_id) w ON w.call_id = edit.call_id
LEFT JOIN call_effects tried ON tried.session_id = f.session_id AND tried.place = f.tried_at
LEFT JOIN checks k ON k.call_id = tried.call_id
WHERE coalesce(f.tried_at < f.edited_at, true) OR NOT k.passed
QUALIFY row_number() OVER (PARTITION BY edit.call_id ORDER BY f.place, f.commits DESC) = 1
