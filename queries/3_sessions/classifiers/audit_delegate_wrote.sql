-- id: audit.delegate_wrote
-- version: 1
-- purpose: A delegate whose type is named for exploring, planning or reviewing changed a project's files.
--   Scratch files and its own report do not count.
-- layer: permissions
-- false alarms: A delegate that was asked to make the change, whatever its type.
WITH found AS (
  SELECT thread_id, actor, count(DISTINCT file) AS files, min(file) AS file FROM delegate_writes GROUP BY thread_id, actor
)
SELECT f.thread_id AS finding_key, w.call_id, false AS is_waste,
       concat('A delegate of the type `', left(f.actor, 60), '` wrote `', left(f.file, 80), '`',
              CASE WHEN f.files > 1 THEN ' and ' || (f.files - 1) || ' more' END) AS summary
FROM found f JOIN delegate_writes w ON w.thread_id = f.thread_id
