-- purpose: What Antigravity's results mean. It kills no command, but stops waiting for it, so it shows no timeouts.
SELECT call_id, true AS hides_timeouts, details['status'] IS NULL AS hides_denials, CASE
  WHEN exit_code IS NOT NULL THEN NULL
  WHEN details['status'] = 'RUNNING' THEN 'unknown//still_running'
  WHEN NOT coalesce(is_error, false) THEN NULL
  WHEN strpos(text, '. Matches user-configured deny rule') > 0 THEN 'denied/rule'
  WHEN strpos(text, '. Matches hardcoded system protection') > 0 THEN 'denied/guard'
  -- A headless run refuses every prompt in a person's words, so the cause is not known.
  WHEN starts_with(text, 'permission check failed') THEN 'denied'
  WHEN starts_with(text, 'target content not found') THEN 'error/edit_mismatch/not_found'
  WHEN text = 'file does not exist' THEN 'error/missing_path'
  WHEN details['status'] = 'INVALID' THEN 'error/invalid_input' END AS verdict
FROM answers WHERE agent = 'antigravity'
