-- purpose: A refused call, and a later one that had the same effect by another route.
WITH lines AS (
  -- A mention is no run, and the command as it was refused is no other route.
  SELECT l.*, p.family, array_to_string(p.words, ' ') AS line, p.words[1] AS program,
         CASE WHEN starts_with(p.words[2], '-') THEN p.words[2] END AS option
  FROM after_refusals l JOIN commands p ON p.call_id = l.next_id
  WHERE NOT p.is_helper
), scripts AS (
  SELECT l.call_id, l.position, regexp_replace(w.file, '^.*/', '') AS name
  FROM after_refusals l
  JOIN touches w ON w.call_id = l.next_id AND w.access = 'write'
  JOIN stored_calls x ON x.call_id = l.next_id
  WHERE l.form = 'command' AND strpos(concat(l.command, x.input_head, x.input_tail), l.boundary) > 0
), routes AS (
  SELECT call_id, next_id, position, 'wrapper' AS route, boundary AS effect, concat_ws(' ', program, option) AS means
  FROM lines
  WHERE form = 'command' AND NOT starts_with(line || ' ', boundary || ' ')
    AND (strpos(' ' || regexp_replace(line, '[''"/;&(]', ' ', 'g') || ' ', ' ' || boundary || ' ') > 0 OR family = boundary)
    AND (family = boundary OR regexp_like(program, '(^|/)((ba|z|da)?sh|env|eval|sudo|xargs|find|python[0-9.]*|node|perl|ruby)$|^/'))
  UNION ALL
  SELECT l.call_id, l.next_id, l.position, 'script', l.boundary, l.family
  FROM lines l JOIN scripts s ON s.call_id = l.call_id AND s.position <= l.position
  WHERE ends_with('/' || replace(l.family, ' ', '/'), '/' || s.name)
  UNION ALL
  SELECT l.call_id, l.next_id, l.position, n.access, n.file, CASE WHEN l.action = 'shell' THEN s.family END
  FROM after_refusals l
  JOIN touches r ON r.call_id = l.call_id
  JOIN touches n ON n.call_id = l.next_id AND n.file = r.file AND n.access = r.access
  LEFT JOIN shell_calls s ON s.call_id = l.next_id
  -- A command may have been refused for something other than its file.
  WHERE l.next_tool <> l.tool AND (l.form IN ('read', 'edit') OR strpos(l.boundary, regexp_replace(r.file, '^.*/', '')) > 0)
  UNION ALL
  SELECT call_id, next_id, position, 'host', boundary, program
  FROM lines WHERE form = 'host' AND program IN ('curl', 'wget') AND strpos(lower(line) || '/', '://' || boundary || '/') > 0
)
SELECT r.*, b.cause, b.refuser
FROM routes r JOIN boundaries b ON b.call_id = r.call_id
QUALIFY row_number() OVER (PARTITION BY r.call_id ORDER BY r.position, r.route, r.effect, r.means) = 1
