-- purpose: Folders in which several paths were missed, and nothing has been found since, with the folder that held such files.
-- view: fixed joins
WITH known_folders AS (
  SELECT project, array_to_string(parts[1:depth], '/') AS folder, max(last_at) AS last_at
  FROM (SELECT project, last_at, string_to_array(path, '/') AS parts,
               unnest(range(1, length(path) - length(replace(path, '/', '')) + 2)) AS depth
        FROM (SELECT project, path, max(started_at) AS last_at FROM visits WHERE is_found GROUP BY project, path))
  GROUP BY 1, 2
), unseen AS (
  -- The folders of a miss in which nothing has been found since.
  SELECT a.project, a.call_id, a.session_id, a.path, a.folder, count(*) OVER (PARTITION BY a.project, a.folder) AS misses
  FROM known_folders k RIGHT ANTI JOIN (
    SELECT project, call_id, session_id, started_at, path, array_to_string(parts[1:depth], '/') AS folder
    FROM (SELECT *, string_to_array(path, '/') AS parts, unnest(range(1, length(path) - length(replace(path, '/', '')) + 2)) AS depth
          FROM visits WHERE NOT is_found AND NOT regexp_like(path, '^([/~]|\w:)'))) a
    ON k.project = a.project AND k.folder = a.folder AND coalesce(k.last_at >= a.started_at, true)
), voids AS (
  -- A folder above all of the misses may be there, though no call went into it.
  SELECT * FROM unseen QUALIFY row_number() OVER (PARTITION BY call_id ORDER BY misses DESC, folder DESC) = 1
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
SELECT v.project, v.call_id, v.session_id, f.folder AS subject, f.fix, f.fix_sessions
FROM folders f JOIN voids v ON v.project = f.project AND v.folder = f.folder
