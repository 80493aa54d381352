-- purpose: Failures early and late, for each thread and tool. A step's calls of one tool are one trial.
--   `errors` are errors and timeouts. `wide` is the definition of contextrot 2.1: any result flagged as
--   an error, a retry of a failed tool and target, or a file read again. Its last signal, an apology,
--   cannot be seen, since replies are not stored.
-- threshold: min_steps = 20, steps that a thread needs for its halves to be compared
-- threshold: fresh_tokens = 80000, size under which a context is fresh
-- threshold: deep_tokens = 120000, size from which a context is deep
-- threshold: retry_steps = 6, steps after an error in which the same tool and target are a retry
WITH keyed AS (
  SELECT call_id, session_id, thread_id, position, step, request_id, tool, action, outcome,
         coalesce(path, left(split_part(target, chr(10), 1), 300)) AS key,
         outcome <> 'ok' AND coalesce(cause, '') <> 'backgrounded' AS is_flagged
  FROM call_facts WHERE shows_success
), retries AS (
  SELECT DISTINCT c.call_id
  FROM (SELECT * FROM keyed WHERE is_flagged) e
  JOIN keyed c ON c.thread_id = e.thread_id AND c.tool = e.tool AND c.key = e.key
  WHERE c.position > e.position AND c.step - e.step <= ${retry_steps}
), first_reads AS (
  SELECT thread_id, key, min(position) AS position FROM keyed WHERE action = 'read' GROUP BY thread_id, key
), trials AS (
  SELECT c.session_id, c.thread_id, c.tool, c.step, min(c.request_id) AS request_id,
         max(CASE WHEN c.outcome IN ('error', 'timeout') THEN 1 WHEN c.outcome = 'ok' THEN 0 END) AS errors,
         max(CASE WHEN c.is_flagged OR r.call_id IS NOT NULL THEN 1 ELSE 0 END) AS retried,
         max(CASE WHEN c.action = 'read' AND c.position > f.position THEN 1 ELSE 0 END) AS reread
  FROM keyed c
  LEFT JOIN retries r ON r.call_id = c.call_id
  LEFT JOIN first_reads f ON f.thread_id = c.thread_id AND f.key = c.key
  GROUP BY c.session_id, c.thread_id, c.tool, c.step
), sided AS (
  SELECT t.*, a.axis,
         CASE WHEN a.axis = 'position' THEN CASE WHEN z.steps >= ${min_steps} THEN 2 * t.step > z.steps END
              WHEN r.context_tokens < ${fresh_tokens} THEN false
              WHEN r.context_tokens >= ${deep_tokens} THEN true END AS is_late
  FROM trials t
  JOIN (SELECT thread_id, max(step) AS steps FROM call_facts GROUP BY thread_id) z ON z.thread_id = t.thread_id
  LEFT JOIN requests r ON r.request_id = t.request_id
  CROSS JOIN (VALUES ('position'), ('context')) a (axis)
)
SELECT session_id, thread_id, tool, axis, is_late, count(errors) AS answered, coalesce(sum(errors), 0) AS errors,
       count(*) AS trials, sum(greatest(retried, reread)) AS wide, sum(retried) AS wide_without_rereads
FROM sided
WHERE is_late IS NOT NULL
GROUP BY session_id, thread_id, tool, axis, is_late
