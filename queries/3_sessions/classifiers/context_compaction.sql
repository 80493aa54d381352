-- id: context.compaction
-- version: 1
-- purpose: The client compacted a full context by itself. The finding's calls are the five with the
--   largest output since the previous compaction. A person's `/compact` does not count.
-- layer: context
-- false alarms: None known, though a long task can fill a context with no waste at all.
SELECT p.peak_id AS finding_key, p.peak_id AS event_id, f.call_id, false AS is_waste, 1 AS cost_steps,
       TRY_CAST(e.details['duration_ms'] AS BIGINT) / 1000 AS cost_seconds,
       TRY_CAST(e.details['post_tokens'] AS BIGINT) AS cost_tokens,
       concat('The context was compacted automatically', ' at ' || CAST(p.tokens AS VARCHAR) || ' tokens') AS summary
FROM context_peaks p
JOIN events e ON e.event_id = p.peak_id
LEFT JOIN context_fill f ON f.peak_id = p.peak_id AND f.size_rank <= 5
WHERE p.kind = 'compaction'
