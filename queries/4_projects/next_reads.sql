-- purpose: The files that were read soon after each miss.
-- threshold: max_calls = 8, calls after a miss in which the right file is looked for
-- view: fixed joins
SELECT m.call_id, m.session_id, m.project, m.path, m.folder, m.stem, v.path AS other, v.position - m.position AS distance,
       v.folder AS other_folder, v.stem AS other_stem, substr_index(m.path, '.', -1) = substr_index(v.path, '.', -1) AS is_same_type
FROM (SELECT *, unnest(range(position + 1, position + 1 + ${max_calls})) AS next FROM visits WHERE NOT is_found) m
JOIN visits v ON v.thread_id = m.thread_id AND v.position = m.next
WHERE v.is_found AND v.action = 'read'
