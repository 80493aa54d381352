-- id: context.near_window
-- version: 1
-- purpose: A thread's fullest request came near the context window. Claude Code states the window
--   only in `stream-json`; for transcripts, set `context_use.window_tokens`. The finding's calls
--   are the five with the largest output. Its threshold is `context_peaks.near_share`.
-- layer: context
-- false alarms: An assumed window that is smaller than the real one.
SELECT p.thread_id AS finding_key, f.call_id, false AS is_waste,
       concat('The context reached ', p.tokens, ' of ', p.window_tokens, ' tokens') AS summary
FROM context_peaks p
JOIN context_fill f ON f.peak_id = p.peak_id AND f.size_rank <= 5
WHERE p.kind = 'near_window'
