-- purpose: Each event in scope once. `ordinal` is that of the call before it.
-- view: kept
WITH ranked AS (
  SELECT e.*, k.agent, k.project, k.source_path, k.thread_id, k.is_in_scope,
         row_number() OVER (PARTITION BY e.event_id ORDER BY k.preference, e.source_line) AS copy
  FROM copies k
  JOIN stored_events e ON k.reading_id = e.reading_id AND k.session_id = e.session_id
                      AND k.delegate_key = coalesce(e.delegate_id, '')
  WHERE e.kind <> 'context_size'
)
SELECT session_id, event_id, ranked.agent, ranked.project, thread_id,
       delegate_id IS NOT NULL AS is_delegate, happened_at, kind, call_id, details, source_path,
       source_line, ordinal
FROM ranked CROSS JOIN scope
WHERE copy = 1 AND is_in_scope
  AND (since IS NULL OR happened_at >= since) AND (until IS NULL OR happened_at < until)
