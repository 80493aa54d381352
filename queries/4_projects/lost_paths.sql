-- purpose: Files and folders that were looked for and are not there, with the one that was meant: a file of a like name
--   that sessions read next, or the only one of its folder with the same stem. A path is stale once it has been opened or made.
-- threshold: max_calls = 8, calls after a miss in which the right file is looked for
-- view: fixed joins
WITH visits AS (
  SELECT call_id, session_id, thread_id, position, project, started_at, action, outcome = 'ok' AS is_found, rtrim(coalesce(file, path), '/') AS path
  FROM call_facts
  WHERE action IN ('read', 'edit', 'search') AND path IS NOT NULL AND project IS NOT NULL
    AND (outcome = 'ok' OR (cause = 'missing_path' AND action <> 'edit'))
), misses AS (
  SELECT *, regexp_replace(path, '/?[^/]*$', '') AS folder, regexp_replace(lower(path), '^.*/|\.\w+$', '', 'g') AS stem FROM visits WHERE NOT is_found
), found AS (
  SELECT project, path, count(*) AS times, max(started_at) AS last_at FROM visits WHERE is_found GROUP BY project, path
), next_reads AS (
  SELECT m.call_id, m.session_id, m.project, m.path, m.folder, m.stem, v.path AS other, v.position - m.position AS distance,
         regexp_replace(v.path, '/?[^/]*$', '') AS other_folder, regexp_replace(lower(v.path), '^.*/|\.\w+$', '', 'g') AS other_stem,
         substr_index(m.path, '.', -1) = substr_index(v.path, '.', -1) AS is_same_type
  FROM (SELECT *, unnest(range(position + 1, position + 1 + ${max_calls})) AS next FROM misses) m
  JOIN visits v ON v.thread_id = m.thread_id AND v.position = m.next
  WHERE v.is_found AND v.action = 'read'
), votes AS (
  SELECT project, path, other, count(DISTINCT session_id) AS sessions, bool_or(is_alike) AS is_alike
  FROM (SELECT *, other_stem = stem OR (other_folder = folder AND is_same_type AND left(other_stem, 4) = left(stem, 4)) AS is_alike,
               distance = min(distance) OVER (PARTITION BY call_id) AS is_first FROM next_reads)
  -- A file of another name counts only if the agent had to look for it.
  WHERE is_alike OR (is_first AND is_same_type AND distance > 1)
  GROUP BY project, path, other
), files AS (
  SELECT m.project, m.path, min(m.folder) AS folder, min(m.stem) AS stem, count(DISTINCT m.session_id) AS sessions,
         coalesce(max(f.last_at) > max(m.started_at) OR max(f.times) * 4 > count(*), false) AS is_stale
  FROM found f RIGHT JOIN misses m ON f.project = m.project AND f.path = m.path
  GROUP BY m.project, m.path
), meant AS (
  SELECT f.project, f.path, v.other, v.sessions
  FROM files f JOIN votes v ON v.project = f.project AND v.path = f.path
  WHERE CASE WHEN v.is_alike THEN v.sessions >= least(2, f.sessions) ELSE v.sessions >= greatest(3, f.sessions * 0.7) END
  UNION ALL
  SELECT f.project, f.path, min(o.path), 0
  FROM files f JOIN found o ON o.project = f.project AND regexp_replace(lower(o.path), '\.\w+$', '') = regexp_replace(lower(f.path), '\.\w+$', '')
  WHERE o.path <> f.path GROUP BY f.project, f.path HAVING count(*) = 1
), best AS (
  SELECT * FROM meant QUALIFY row_number() OVER (PARTITION BY project, path ORDER BY sessions DESC, other) = 1
), known_folders AS (
  SELECT project, array_to_string(parts[1:depth], '/') AS folder, max(last_at) AS last_at
  FROM (SELECT project, last_at, string_to_array(path, '/') AS parts,
               unnest(range(1, length(path) - length(replace(path, '/', '')) + 2)) AS depth FROM found)
  GROUP BY 1, 2
), voids AS (
  -- The outermost folder of a miss in which nothing has been found since.
  SELECT a.project, a.call_id, a.session_id, a.path, min(a.folder) AS folder
  FROM known_folders k RIGHT ANTI JOIN (
    SELECT project, call_id, session_id, started_at, path, array_to_string(parts[1:depth], '/') AS folder
    FROM (SELECT *, string_to_array(path, '/') AS parts, unnest(range(1, length(path) - length(replace(path, '/', '')) + 2)) AS depth
          FROM misses WHERE NOT regexp_like(path, '^([/~]|\w:)'))) a
    ON k.project = a.project AND k.folder = a.folder AND coalesce(k.last_at >= a.started_at, true)
  GROUP BY a.project, a.call_id, a.session_id, a.path
), moved AS (
  SELECT v.project, v.folder, n.other_folder, count(DISTINCT v.session_id) AS sessions
  FROM voids v JOIN next_reads n ON n.call_id = v.call_id AND n.other_stem = n.stem AND n.is_same_type
  GROUP BY v.project, v.folder, n.other_folder HAVING count(DISTINCT v.session_id) > 1
  QUALIFY row_number() OVER (PARTITION BY v.project, v.folder ORDER BY count(DISTINCT v.session_id) DESC, n.other_folder) = 1
), folders AS (
  SELECT v.project, v.folder, min(m.other_folder) AS fix, min(m.sessions) AS fix_sessions
  FROM moved m RIGHT JOIN voids v ON m.project = v.project AND m.folder = v.folder
  GROUP BY v.project, v.folder
  HAVING count(DISTINCT v.path) > 1 AND (bool_or(v.path = v.folder) OR count(m.folder) > 0)
)
SELECT m.project, m.call_id, m.session_id, 'missing_path' AS template, m.path AS subject, b.other AS fix, b.sessions AS fix_sessions,
       coalesce(b.sessions > 1, false) AS is_certain, f.is_stale
FROM best b RIGHT JOIN (files f JOIN misses m ON m.project = f.project AND m.path = f.path) ON b.project = f.project AND b.path = f.path
WHERE b.other IS NOT NULL OR NOT regexp_like(m.path, '^([/~]|\w:)')
UNION ALL
SELECT v.project, v.call_id, v.session_id, 'missing_folder', f.folder, f.fix, f.fix_sessions, false AS is_certain, false AS is_stale
FROM folders f JOIN voids v ON v.project = f.project AND v.folder = f.folder
