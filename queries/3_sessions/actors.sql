-- purpose: The type of each delegate, as its own log or the call that started it gives it.
-- view: kept
WITH delegates AS (
  SELECT session_id, delegate_id, min(delegate_type) AS delegate_type, min(parent_call_id) AS parent_call_id
  FROM chosen_threads WHERE delegate_id IS NOT NULL GROUP BY session_id, delegate_id
), starts AS (
  SELECT c.call_id, c.session_id, r.details['delegate_id'] AS delegate_id, c.subject
  FROM (SELECT * FROM chosen_calls WHERE action = 'delegate') c LEFT JOIN results r ON r.call_id = c.call_id
)
SELECT d.session_id, d.session_id || '/' || d.delegate_id AS thread_id,
       coalesce(min(d.delegate_type), min(by_call.subject), min(by_id.subject), 'delegate') AS actor
FROM delegates d
LEFT JOIN starts by_call ON by_call.call_id = d.parent_call_id
LEFT JOIN starts by_id ON by_id.session_id = d.session_id AND by_id.delegate_id = d.delegate_id
GROUP BY d.session_id, d.delegate_id
