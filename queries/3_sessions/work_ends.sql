-- purpose: The commits and last calls of turns that had edited code, with the places of the latest edit and check.
WITH latest AS (
  SELECT d.call_id, d.session_id, d.project, d.turn, d.place, d.started_at, d.outcome, d.commits, d.delegate_id,
         max(CASE WHEN d.wrote_source OR d.wrote_tests THEN d.place END) OVER turn AS edited_at,
         -- Whatever else runs after an edit, a script or a delegate, may be the check.
         max(CASE WHEN k.call_id IS NOT NULL OR (d.may_write AND (d.runs OR d.action <> 'shell')) THEN d.place END) OVER turn AS tried_at,
         lead(d.turn) OVER session AS next_turn, lead(d.started_at) OVER session AS next_at
  FROM call_effects d LEFT JOIN checks k ON k.call_id = d.call_id
  WINDOW turn AS (PARTITION BY d.session_id, d.turn ORDER BY d.place ROWS UNBOUNDED PRECEDING),
         session AS (PARTITION BY d.session_id ORDER BY d.place)
)
SELECT * FROM latest WHERE edited_at IS NOT NULL AND (commits OR coalesce(next_turn <> turn, true))
