-- purpose: Counts, for each call, what may have changed its result since the thread began: edits,
--   commands that are not read-only, waits, messages and compactions. Repeats of the call itself
--   are left out of `changes`, so two repeats with equal counts had nothing between them.
WITH timeline AS (
  SELECT c.thread_id, c.call_id, c.input_hash, c.started_at AS at, c.ordinal,
         CASE WHEN c.action = 'wait' OR s.sleeps THEN 1
              WHEN c.outcome IN ('error', 'denied', 'cancelled') AND c.person_said IS NULL THEN 0
              WHEN c.action IN ('read', 'search', 'fetch', 'note') OR s.is_read_only THEN 0
              ELSE 1 END AS is_change,
         CASE WHEN c.action = 'edit' AND c.outcome = 'ok' THEN 1 ELSE 0 END AS is_edit,
         0 AS is_message
  FROM call_facts c LEFT JOIN shell_calls s ON s.call_id = c.call_id
  UNION ALL
  SELECT thread_id, NULL, NULL, happened_at, ordinal, 1, 0, 1
  FROM event_facts
  WHERE kind IN ('prompt', 'notice', 'interrupt', 'background_end', 'compaction', 'compaction_summary', 'pruning')
), counted AS (
  SELECT call_id,
         sum(is_change) OVER thread AS all_changes,
         sum(is_change) OVER (PARTITION BY thread_id, input_hash ORDER BY at, ordinal, call_id
                              ROWS UNBOUNDED PRECEDING) AS own_changes,
         sum(is_edit) OVER thread AS edits,
         sum(is_message) OVER thread AS messages
  FROM timeline
  WINDOW thread AS (PARTITION BY thread_id ORDER BY at, ordinal, call_id ROWS UNBOUNDED PRECEDING)
)
SELECT call_id, all_changes - own_changes AS changes, all_changes, edits, messages
FROM counted
WHERE call_id IS NOT NULL
