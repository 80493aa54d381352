-- purpose: What Pi's results mean. Only an extension refuses a call, in words of its own, so most denials stay hidden.
SELECT call_id, true AS hides_denials, action <> 'shell' OR is_error IS NULL AS hides_timeouts, CASE
  WHEN exit_code IS NOT NULL OR NOT coalesce(is_error, false) THEN NULL
  WHEN action = 'shell' AND regexp_like(text, '(^|\n)Command timed out after \S+ seconds[^\n]*$') THEN 'timeout/killed'
  WHEN regexp_like(text, '(^|\n)Command aborted$|^Operation aborted$') THEN 'interrupted'
  WHEN text = 'Tool execution was blocked' THEN 'denied/hook'
  -- The words of the permission gate that comes with Pi as an example.
  WHEN text = 'Blocked by user' THEN 'denied/person'
  WHEN text = 'Dangerous command blocked (no UI for confirmation)' THEN 'denied/not_granted'
  WHEN action = 'edit' AND starts_with(text, 'Could not find ') THEN 'error/edit_mismatch/not_found'
  WHEN action = 'edit' AND regexp_like(text, '^Found \d+ occurrences of ') THEN 'error/edit_mismatch/ambiguous'
  WHEN regexp_like(text, '^(ENOENT: |Could not edit file: [^\n]*ENOENT)') THEN 'error/missing_path'
  WHEN regexp_like(text, '^Tool \S+ not found') THEN 'error/unknown_name/tool'
  WHEN starts_with(text, 'Validation failed for tool ') THEN 'error/invalid_input' END AS verdict
FROM answers WHERE agent = 'pi'
