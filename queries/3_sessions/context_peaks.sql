-- purpose: The moments at which a thread's context was full, or nearly.
-- threshold: near_share = 0.9, share of the window from which a request is near it
WITH overflows AS (
  SELECT * FROM event_facts
  WHERE kind = 'api_error'
    AND regexp_like(concat(details['api_error'], '\n', details['message']),
                    '(?i)prompt.(is )?too.long|context.?(length|window).?exceed|exceeds? (the )?context (limit|window)|maximum context length|context.?overflow|ran out of room in the model|longer than llm context window')
), exhausted AS (
  SELECT event_id AS peak_id, 'compaction' AS kind, session_id, thread_id, happened_at, ordinal,
         TRY_CAST(details['pre_tokens'] AS BIGINT) AS tokens, CAST(NULL AS BIGINT) AS window_tokens
  FROM event_facts WHERE kind = 'compaction' AND details['trigger'] = 'auto'
  UNION ALL
  SELECT event_id, 'overflow', session_id, thread_id, happened_at, ordinal, NULL, NULL FROM overflows
)
SELECT * FROM exhausted
UNION ALL
-- A request past the assumed window shows that the thread had a larger one.
SELECT request_id, 'near_window', session_id, thread_id, started_at, NULL, context_tokens, window_tokens
FROM context_use
WHERE CAST(context_tokens AS DOUBLE) / window_tokens BETWEEN ${near_share} AND 1
