-- purpose: Each call that a boundary refused, and who refused it. A call that a person stopped while it ran, or
--   while it waited its turn, met no boundary. `messages` counts what the agent had been told until then.
-- view: kept
SELECT c.call_id, c.session_id, c.thread_id, c.agent, c.project, c.position, c.step, c.tool, c.cause,
       c.subcause, c.input_hash, c.target, c.person_said, p.messages,
       CASE c.cause WHEN 'person' THEN 'a person' WHEN 'rule' THEN 'a permission rule'
                    WHEN 'not_granted' THEN 'the lack of anyone to grant it' WHEN 'hook' THEN 'a hook'
                    WHEN 'mode' THEN 'the permission mode' WHEN 'reviewer' THEN 'the automatic reviewer'
                    WHEN 'sandbox' THEN 'the sandbox' WHEN 'guard' THEN 'a guard of the client'
                    ELSE 'something that the log does not name' END AS refuser
FROM call_facts c JOIN progress p ON p.call_id = c.call_id
WHERE c.outcome = 'denied' AND coalesce(c.subcause, '') NOT IN ('while_running', 'while_waiting')
