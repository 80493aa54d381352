-- purpose: What Kimi Code's results mean. It moves a command that runs past its limit to the background, and calls that a success.
WITH labelled AS (
  SELECT call_id, details['feedback'] AS person_said, details['decision'] AS decision, is_error IS NULL AS is_blind, CASE
    WHEN details['decision'] = 'rejected' AND action = 'ask' THEN 'declined'
    WHEN exit_code IS NOT NULL THEN NULL
    WHEN action = 'shell' AND NOT coalesce(in_background, false) AND regexp_like(text, '(?s)^task_id: .*\nnext_step: The (task now runs in|user moved this task to) the background')
      THEN CASE WHEN strpos(text, 'detached_by_user: true') > 0 THEN 'unknown//still_running' ELSE 'timeout/backgrounded' END
    WHEN NOT coalesce(is_error, false) THEN NULL
    WHEN action = 'shell' AND regexp_like(text, '(^|\n)Command killed by timeout \([^\n]*$') THEN 'timeout/killed'
    WHEN details['decision'] = 'rejected' OR regexp_like(text, '^Tool "[^"]*" was not run because the user rejected') THEN 'denied/person'
    WHEN details['decision'] = 'cancelled' OR regexp_like(text, '^The user manually interrupted |(^|\n)Interrupted by user$') THEN 'interrupted'
    WHEN regexp_like(text, '^Tool "[^"]*" (was denied by permission rule|is disabled by the active tool policy)') THEN 'denied/rule'
    WHEN regexp_like(text, '^Tool "[^"]*" was denied') THEN 'denied'
    WHEN starts_with(text, 'Blocked by PreToolUse hook') THEN 'denied/hook'
    WHEN starts_with(text, 'old_string not found in ') THEN 'error/edit_mismatch/not_found'
    WHEN starts_with(text, 'old_string is not unique in ') THEN 'error/edit_mismatch/ambiguous'
    WHEN regexp_like(text, '^"[^\n]*" does not exist\.$') THEN 'error/missing_path'
    WHEN regexp_like(text, '^Tool "[^"]*" not found') THEN 'error/unknown_name/tool'
    WHEN starts_with(text, 'Invalid args for tool ') THEN 'error/invalid_input' END AS verdict
  FROM answers WHERE agent = 'kimi'
)
SELECT call_id, verdict, person_said, is_blind AS hides_denials, is_blind AS hides_timeouts,
       CASE WHEN verdict = 'denied/person' THEN 'refused' WHEN decision = 'approved' THEN 'approved' END AS prompt
FROM labelled
