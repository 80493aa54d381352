-- purpose: What Mistral Vibe's results mean. Its rules refuse a call in a bare sentence, which has no error flag.
WITH labelled AS (
  SELECT call_id, action <> 'shell' AS hides_timeouts, CASE
    WHEN exit_code IS NOT NULL OR NOT is_error THEN NULL
    WHEN details['tag'] = 'user_cancellation' AND starts_with(text, 'Tool execution interrupted') THEN 'interrupted'
    WHEN details['tag'] = 'user_cancellation' OR starts_with(text, 'User rejected the tool call')
      THEN CASE WHEN action = 'ask' THEN 'declined' ELSE 'denied/person' END
    WHEN regexp_like(text, '^(Command denied: |Tool ''[^'']*'' is permanently disabled)') THEN 'denied/rule'
    WHEN text = 'Tool execution not permitted.' THEN 'denied/not_granted'
    WHEN regexp_like(text, '^Tool ''[^'']*'' was denied by hook ') THEN 'denied/hook'
    WHEN action = 'shell' AND starts_with(text, 'Command timed out after ') THEN 'timeout/killed'
    WHEN starts_with(text, 'String to replace not found in file') THEN 'error/edit_mismatch/not_found'
    WHEN regexp_like(text, '^Found \d+ matches of the string to replace') THEN 'error/edit_mismatch/ambiguous'
    WHEN regexp_like(text, '^File (not found at|does not exist): ') THEN 'error/missing_path'
    WHEN regexp_like(text, '^\S+: Unknown tool ') THEN 'error/unknown_name/tool'
    WHEN regexp_like(text, '^\S+: Invalid arguments: ') THEN 'error/invalid_input' END AS verdict
  FROM answers WHERE agent = 'vibe'
)
SELECT *, CASE verdict WHEN 'denied/person' THEN 'refused' WHEN 'denied/not_granted' THEN 'unanswered' END AS prompt
FROM labelled
