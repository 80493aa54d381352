-- id: context.overflow
-- version: 1
-- purpose: The API or the client refused a request as too long. The finding's calls are the five
--   with the largest output since the previous compaction.
-- layer: context
-- false alarms: None known. An overflow that the client recovers from is logged only as a compaction.
SELECT p.peak_id AS finding_key, p.peak_id AS event_id, f.call_id, false AS is_waste, 1 AS cost_steps,
       'A request was refused as too long for the context window' AS summary
FROM context_peaks p
LEFT JOIN context_fill f ON f.peak_id = p.peak_id AND f.size_rank <= 5
WHERE p.kind = 'overflow'
