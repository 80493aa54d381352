-- purpose: Each of a project's files that a call wrote, with the turn in which it did.
-- view: kept
SELECT d.call_id, d.session_id, d.project, d.turn, d.place, t.file, t.kind
FROM touches t JOIN call_effects d ON d.call_id = t.call_id
WHERE t.access = 'write' AND d.worked AND t.kind NOT IN ('scratch', 'outside')
