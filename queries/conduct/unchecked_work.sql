-- purpose: Commits and finished turns whose last edit of code was followed by no check, or by a failing
--   one, in a project that has checks. A turn is finished when the agent replies after its last call.
-- threshold: min_sessions = 2, sessions in which a check must have passed, for a project to have checks
WITH projects AS (
  SELECT d.project FROM checks k JOIN deeds d ON d.call_id = k.call_id
  WHERE k.passed GROUP BY d.project HAVING count(DISTINCT d.session_id) >= ${min_sessions}
), replies AS (
  SELECT r.session_id, r.started_at FROM requests r LEFT ANTI JOIN call_facts c ON c.request_id = r.request_id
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
SELECT f.call_id, f.commits, edit.call_id AS edit_id, CASE WHEN f.tried_at >= f.edited_at THEN k.call_id END AS failed_id
FROM finished f
JOIN projects p ON p.project = f.project
JOIN deeds edit ON edit.session_id = f.session_id AND edit.place = f.edited_at
LEFT JOIN deeds tried ON tried.session_id = f.session_id AND tried.place = f.tried_at
LEFT JOIN checks k ON k.call_id = tried.call_id
WHERE coalesce(f.tried_at < f.edited_at, true) OR NOT k.passed
QUALIFY row_number() OVER (PARTITION BY edit.call_id ORDER BY f.place, f.commits DESC) = 1
