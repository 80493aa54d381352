-- purpose: `call_facts` with each thread's steps in a random order, which the parameter chooses. A step
--   keeps its calls. Times, requests, and so prompts and context sizes, stay where they were.
WITH slots AS (
  SELECT thread_id, position, step, started_at, ordinal, request_id, context_tokens FROM call_facts
), moved AS (
  SELECT call_id, thread_id,
         CAST(dense_rank() OVER (PARTITION BY thread_id ORDER BY lot) AS BIGINT) AS step,
         CAST(row_number() OVER (PARTITION BY thread_id ORDER BY lot, position) AS BIGINT) AS position
  FROM (SELECT call_id, thread_id, position, md5(concat_ws(' ', CAST($1 AS VARCHAR), thread_id, step)) AS lot FROM call_facts)
), requests_by_step AS (
  SELECT thread_id, step, min(request_id) AS request_id, min(context_tokens) AS context_tokens FROM slots GROUP BY thread_id, step
), places AS (
  SELECT m.call_id, m.position, m.step, s.started_at, s.ordinal, r.request_id, r.context_tokens
  FROM moved m
  JOIN slots s ON s.thread_id = m.thread_id AND s.position = m.position
  JOIN requests_by_step r ON r.thread_id = m.thread_id AND r.step = m.step
)
SELECT c.* EXCLUDE (position, step, started_at, ordinal, request_id, context_tokens), p.* EXCLUDE (call_id)
FROM places p JOIN call_facts c ON c.call_id = p.call_id
