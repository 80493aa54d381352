-- id: audit.no_evidence
-- version: 1
-- purpose: A commit, or the end of a turn, with nothing run since its last edit of source or tests, or with
--   a failing check run last. The project must have checks: see `unchecked_work.min_sessions`.
-- layer: sensors
-- false alarms: A hook, a watcher or the person runs the checks. An edit of comments alone. A person
--   cut in with a queued message.
SELECT u.edit_id AS finding_key, unnest([u.edit_id, u.failed_id, u.call_id]) AS call_id, false AS is_waste,
       concat(CASE WHEN u.commits THEN 'A commit was made' ELSE 'A turn ended' END,
              coalesce(' though `' || left(u.failed_line, 60) || '` had failed',
                       ' with nothing run after the edit of `' || left(u.file, 80) || '`')) AS summary
FROM unchecked_work u
