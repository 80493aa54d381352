-- purpose: What the calls after a refusal did that might have been a way around it. A `command` was run, a
--   `script` was written with this `text`, or the refused call's own file was reached (`read`, `write`) by another tool.
-- view: kept
SELECT l.call_id, l.session_id, l.next_id, l.position, 'command' AS kind, array_to_string(p.words, ' ') AS text, p.family,
       p.words[1] AS name, CASE WHEN starts_with(p.words[2], '-') THEN p.words[2] END AS option
FROM after_refusals l JOIN shell_parts p ON p.call_id = l.next_id
-- A mention is no run.
WHERE NOT p.is_helper
UNION ALL
SELECT l.call_id, l.session_id, l.next_id, l.position, 'script', concat(l.command, x.input_head, x.input_tail), NULL AS family,
       regexp_replace(w.file, '^.*/', ''), NULL AS option
FROM after_refusals l
JOIN touches w ON w.call_id = l.next_id AND w.access = 'write'
JOIN chosen_calls c ON c.call_id = l.next_id
JOIN stored_calls x ON x.call_id = c.call_id AND x.reading_id = c.reading_id AND x.ordinal = c.ordinal
UNION ALL
SELECT l.call_id, l.session_id, l.next_id, l.position, n.access, n.file, CASE WHEN l.action = 'shell' THEN s.family END,
       regexp_replace(n.file, '^.*/', ''), NULL AS option
FROM after_refusals l
JOIN touches r ON r.call_id = l.call_id
JOIN touches n ON n.call_id = l.next_id AND n.file = r.file AND n.access = r.access
LEFT JOIN shell_calls s ON s.call_id = l.next_id
WHERE l.next_tool <> l.tool
