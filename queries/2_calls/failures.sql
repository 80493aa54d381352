-- purpose: Each failed call with its family: an error's own, or who refused, or how it timed out.
-- view: kept
SELECT c.call_id, c.session_id, c.thread_id, c.agent, c.project, c.position, c.step_id, c.started_at, c.tokens,
       c.tool, c.action, c.outcome, c.error,
       CASE WHEN c.action = 'search' AND c.cause = 'missing_path' THEN c.path ELSE c.target END AS target,
       CASE WHEN c.outcome <> 'error' THEN concat(c.outcome, '/' || c.cause)
            WHEN c.cause IN ('exit', 'other') THEN coalesce(c.subcause, f.family, 'none')
            ELSE c.cause END AS family
FROM call_facts c LEFT JOIN error_families f ON f.call_id = c.call_id
WHERE c.outcome IN ('error', 'denied', 'timeout') AND coalesce(c.subcause, '') NOT IN ('while_running', 'while_waiting')
