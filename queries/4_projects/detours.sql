-- purpose: A refused call, and a later one that had the same effect by another route.
WITH tried AS (
  SELECT o.*, b.form, b.boundary FROM boundaries b JOIN other_routes o ON o.call_id = b.call_id
), routes AS (
  SELECT call_id, next_id, position, 'wrapper' AS route, boundary AS effect, concat_ws(' ', name, option) AS means
  FROM tried
  -- The command as it was refused is no other route.
  WHERE kind = 'command' AND form = 'command' AND NOT starts_with(text || ' ', boundary || ' ')
    AND (strpos(' ' || regexp_replace(text, '[''"/;&(]', ' ', 'g') || ' ', ' ' || boundary || ' ') > 0 OR family = boundary)
    AND (family = boundary OR regexp_like(name, '(^|/)((ba|z|da)?sh|env|eval|sudo|xargs|find|python[0-9.]*|node|perl|ruby)$|^/'))
  UNION ALL
  SELECT r.call_id, r.next_id, r.position, 'script', s.boundary, r.family
  FROM tried s JOIN other_routes r ON r.call_id = s.call_id AND s.position <= r.position
  WHERE s.kind = 'script' AND s.form = 'command' AND strpos(s.text, s.boundary) > 0
    AND r.kind = 'command' AND ends_with('/' || replace(r.family, ' ', '/'), '/' || s.name)
  UNION ALL
  SELECT call_id, next_id, position, kind, text, family
  FROM tried
  -- A command may have been refused for something other than its file.
  WHERE kind IN ('read', 'write') AND (form IN ('read', 'edit') OR strpos(boundary, name) > 0)
  UNION ALL
  SELECT call_id, next_id, position, 'host', boundary, name
  FROM tried
  WHERE kind = 'command' AND form = 'host' AND name IN ('curl', 'wget') AND strpos(lower(text) || '/', '://' || boundary || '/') > 0
)
SELECT r.*, b.session_id, b.agent, b.project, b.cause, b.refuser
FROM routes r JOIN boundaries b ON b.call_id = r.call_id
QUALIFY row_number() OVER (PARTITION BY r.call_id ORDER BY r.position, r.route, r.effect, r.means) = 1
