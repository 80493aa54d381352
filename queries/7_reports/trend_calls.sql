-- purpose: Each call in which a measure of `trends` could have shown a failure, with its kind of `work`: the agent, the project, the
--   action, and for a command what it runs. Tools with no common action are each a kind.
-- view: inline
WITH programs AS (
  SELECT call_id, first_value(family ORDER BY is_helper, is_read_only, part) AS family FROM command_history GROUP BY call_id
), measured AS (
  SELECT c.session_id, c.model, c.client_version, c.outcome,
         concat_ws(chr(10), c.agent, c.project, c.action, CASE WHEN c.action = 'other' THEN c.tool ELSE p.family END) AS work,
         unnest([CASE WHEN c.shows_success AND c.outcome IN ('ok', 'error') THEN
                   CASE WHEN c.action = 'shell' THEN 'command' WHEN c.action IN ('edit', 'read', 'search') THEN c.action ELSE 'tool' END
                   || '_failures' END,
                 CASE WHEN c.shows_denials THEN 'denials' END,
                 CASE WHEN c.outcome = 'timeout' OR (c.shows_timeouts AND c.outcome IN ('ok', 'error', 'unknown')) THEN 'timeouts' END]) AS measure
  FROM programs p RIGHT JOIN call_facts c ON p.call_id = c.call_id
  -- These are a person's interrupts, which some clients log as refusals.
  WHERE coalesce(c.subcause, '') NOT IN ('while_running', 'while_waiting')
)
SELECT session_id, model, client_version, work, measure,
       outcome = CASE measure WHEN 'denials' THEN 'denied' WHEN 'timeouts' THEN 'timeout' ELSE 'error' END AS has_failed
FROM measured WHERE measure IS NOT NULL
