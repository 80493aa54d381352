-- purpose: The moments at which a thread's context was full, or nearly.
-- threshold: near_share = 0.9, share of the window from which a request is near it
-- threshold: window_tokens = 0, window to assume where the log gives none; 0 assumes nothing
WITH overflows AS (
  SELECT * FROM events
  WHERE kind = 'api_error'
    AND regexp_like(concat(details['api_error'], '\n', details['message']),
                    '(?i)prompt.(is )?too.long|context.(length|window).exceeded|exceeds? (the )?context (limit|window)|maximum context length')
), exhausted AS (
  SELECT event_id AS peak_id, 'compaction' AS kind, thread_id, happened_at, source_line,
         TRY_CAST(details['pre_tokens'] AS BIGINT) AS tokens, CAST(NULL AS BIGINT) AS window_tokens
  FROM events WHERE kind = 'compaction' AND details['trigger'] = 'auto'
  UNION ALL
  SELECT event_id, 'overflow', thread_id, happened_at, source_line, NULL, NULL FROM overflows
), windows AS (
  -- The reported name may carry a suffix, such as `[1m]`, that the requests' does not.
  SELECT session_id, split_part(details['model'], '[', 1) AS model,
         max(TRY_CAST(details['tokens'] AS BIGINT)) AS tokens
  FROM events WHERE kind = 'context_window'
  GROUP BY session_id, split_part(details['model'], '[', 1)
), sized AS (
  SELECT r.request_id, r.thread_id, r.started_at, r.source_line, r.context_tokens,
         coalesce(r.context_window, w.tokens, nullif(${window_tokens}, 0)) AS window_tokens
  FROM requests r LEFT JOIN windows w ON w.session_id = r.session_id AND w.model = r.model
), fullest AS (
  SELECT * FROM sized
  WHERE window_tokens IS NOT NULL AND context_tokens IS NOT NULL
  QUALIFY row_number() OVER (PARTITION BY thread_id ORDER BY context_tokens DESC, source_line, request_id) = 1
)
SELECT * FROM exhausted
UNION ALL
-- A request past the assumed window shows that the thread had a larger one.
SELECT request_id, 'near_window', thread_id, started_at, source_line, context_tokens, window_tokens
FROM fullest
WHERE CAST(context_tokens AS DOUBLE) / window_tokens BETWEEN ${near_share} AND 1
