-- purpose: The sessions that ran in a seal. Their failures come from its read-only files or from experiments, so no proposal
--   rests on their calls.
-- view: inline
SELECT DISTINCT session_id FROM all_tags WHERE key = 'sealed' AND value = 'true'
