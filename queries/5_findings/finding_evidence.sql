-- purpose: The calls of each finding, as they are shown. Errors are cut: the whole text is in `calls`.
-- view: kept
SELECT f.finding_id, c.call_id, c.session_id, c.thread_id, c.position, c.started_at, c.tool, c.action, c.target, c.outcome,
       c.cause, left(c.error, 300) AS error, c.source_path, c.source_line
FROM finding_calls f JOIN call_facts c ON c.call_id = f.call_id
