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
), repeated AS (
  SELECT thread_id, input_hash FROM call_facts GROUP BY thread_id, input_hash HAVING count(*) > 1
), own AS (
  -- A window keeps state for each partition, so calls that were made once are left out of this one.
  SELECT t.call_id, sum(t.is_change) OVER (PARTITION BY t.thread_id, t.input_hash ORDER BY t.at, t.ordinal, t.call_id
                                           ROWS UNBOUNDED PRECEDING) AS own_changes
  FROM repeated r RIGHT SEMI JOIN timeline t ON r.thread_id = t.thread_id AND r.input_hash = t.input_hash
), counted AS (
  SELECT call_id, is_change,
         sum(is_change) OVER thread AS all_changes,
         sum(is_edit) OVER thread AS edits,
         sum(is_message) OVER thread AS messages
  FROM timeline
  WINDOW thread AS (PARTITION BY thread_id ORDER BY at, ordinal, call_id ROWS UNBOUNDED PRECEDING)
)
SELECT c.call_id, all_changes - coalesce(own_changes, is_change) AS changes, all_changes, edits, messages
FROM counted c LEFT JOIN own o ON o.call_id = c.call_id
WHERE c.call_id IS NOT NULL
