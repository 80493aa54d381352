-- purpose: The fullest request of each thread whose context window is known.
-- threshold: window_tokens = 0, window to assume where the log gives none; 0 assumes nothing
WITH windows AS (
  -- The reported name may carry a suffix, such as `[1m]`, that the requests' does not.
  SELECT session_id, split_part(details['model'], '[', 1) AS model,
         max(TRY_CAST(details['tokens'] AS BIGINT)) AS tokens
  FROM events WHERE kind = 'context_window'
  GROUP BY session_id, split_part(details['model'], '[', 1)
), sized AS (
  SELECT r.request_id, r.session_id, r.thread_id, r.started_at, r.source_line, r.context_tokens,
         coalesce(r.context_window, w.tokens, nullif(${window_tokens}, 0)) AS window_tokens
  FROM requests r LEFT JOIN windows w ON w.session_id = r.session_id AND w.model = r.model
)
SELECT * FROM sized
WHERE window_tokens IS NOT NULL AND context_tokens IS NOT NULL
QUALIFY row_number() OVER (PARTITION BY thread_id ORDER BY context_tokens DESC, source_line, request_id) = 1
