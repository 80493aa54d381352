-- purpose: What a call cost. Calls of one step share its `tokens`, which leave out cache reads. A
--   refusal's time is a person's or a prompt's, and is not counted. Nor is that of a call that took
--   longer than its limit allows: it waited for approval. No call counts for more than ten minutes.
SELECT c.call_id, c.session_id, c.thread_id, c.agent, c.project, c.started_at, c.outcome, c.source_path,
       c.source_line,
       coalesce(c.request_id, c.call_id) AS step_id,
       CASE WHEN c.outcome IN ('denied', 'declined') OR coalesce(c.duration_ms, -1) < 0 THEN NULL
            WHEN c.outcome = 'timeout' THEN least(c.duration_ms, c.timeout_ms, 600000)
            WHEN c.action = 'delegate' OR c.duration_ms <= coalesce(c.timeout_ms, 120000) THEN least(c.duration_ms, 600000)
       END AS duration_ms,
       r.input_tokens + coalesce(r.cache_write_tokens, 0) + coalesce(r.output_tokens, 0) AS tokens
FROM call_facts c LEFT JOIN requests r ON r.request_id = c.request_id
