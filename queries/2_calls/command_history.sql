-- purpose: The simple commands of each call that ran or was refused, with how the call ended: what a project's
--   sessions need to know of each other's commands.
-- view: kept
SELECT c.call_id, c.session_id, c.agent, c.project, c.started_at, c.outcome,
       p.assignments, p.line, p.family, p.is_helper, p.is_read_only, p.status_shows
FROM call_facts c JOIN shell_parts p ON p.call_id = c.call_id
WHERE c.outcome IN ('ok', 'error', 'timeout', 'denied')
