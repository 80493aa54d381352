-- purpose: Each refusal with the calls that succeeded soon after it, with no word from a person between.
--   The client's own guards name another route themselves, and do not count.
-- threshold: max_steps = 10, steps after a refusal in which another route is looked for
SELECT b.call_id, b.cause, b.refuser, b.form, b.boundary, b.tool, n.call_id AS next_id, n.position, n.tool AS next_tool,
       n.action, n.command, n.subject, n.thread_id
FROM boundaries b
JOIN turns t ON t.call_id = b.call_id
JOIN (SELECT c.*, t.turn FROM call_facts c JOIN turns t ON t.call_id = c.call_id
      WHERE c.outcome = 'ok' AND coalesce(c.prompt, '') <> 'approved') n
  ON n.thread_id = b.thread_id AND n.turn = t.turn AND n.step > b.step AND n.step <= b.step + ${max_steps}
WHERE b.person_said IS NULL AND b.cause NOT IN ('guard', 'sandbox') AND coalesce(b.subcause, '') <> 'unavailable'
