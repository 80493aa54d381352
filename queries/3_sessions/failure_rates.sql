-- purpose: Each session's errors and timeouts, by fifth of its long threads and by 50,000 tokens of context.
-- view: kept
WITH trials AS (
  SELECT c.session_id, CASE WHEN c.outcome = 'ok' THEN 0 ELSE 1 END AS failed,
         CASE WHEN z.steps >= 20 THEN 5 * (c.step - 1) / z.steps END AS fifth,
         CASE WHEN c.context_tokens >= 200000 THEN 4 ELSE c.context_tokens / 50000 END AS size
  FROM call_facts c
  JOIN (SELECT thread_id, max(step) AS steps FROM call_facts GROUP BY thread_id) z ON z.thread_id = c.thread_id
  WHERE c.shows_success AND c.outcome IN ('ok', 'error', 'timeout')
)
SELECT CASE WHEN grouping(fifth) = 0 THEN 'position' ELSE 'context' END AS axis, coalesce(fifth, size) AS bin,
       session_id, count(*) AS calls, sum(failed) AS failed
FROM trials
GROUP BY GROUPING SETS ((session_id, fifth), (session_id, size))
HAVING coalesce(fifth, size) >= 0
