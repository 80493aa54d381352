-- purpose: What Gemini CLI's results mean. It marks a command that failed or timed out as a success.
WITH labelled AS (
  SELECT call_id, output_head IS NULL OR details['decision'] IS NOT NULL AS hides_timeouts, CASE
    WHEN action = 'shell' AND starts_with(text, 'Command was automatically cancelled because it exceeded the timeout') THEN 'timeout/killed'
    WHEN action = 'shell' AND starts_with(text, 'Command was cancelled by user before it could') THEN 'interrupted'
    WHEN action = 'shell' AND exit_code IS NULL AND starts_with(text, 'Command injection detected: command substitution') THEN 'denied/guard/substitution'
    WHEN details['signal'] IS NOT NULL AND coalesce(details['status'], '') <> 'cancelled' THEN 'error/exit/stopped'
    WHEN NOT is_error THEN NULL
    WHEN details['decision'] = 'reject' OR regexp_like(text, '^(\[Operation Cancelled\] Reason: )?User (denied execution|did not allow tool call)')
         OR regexp_like(text, '^Tool "[^"]*" was canceled by the user')
      THEN CASE WHEN action = 'ask' THEN 'declined' ELSE 'denied/person' END
    -- Early versions word a refusal like this too.
    WHEN details['status'] = 'cancelled' OR starts_with(text, '[Operation Cancelled]') THEN 'interrupted'
    WHEN starts_with(text, 'Tool execution denied by policy') OR regexp_like(text, '^Tool execution for "[^"]*" denied by policy') THEN 'denied/rule'
    WHEN regexp_like(text, '^[^\n]*requires user confirmation, which is not supported in non-interactive mode') THEN 'denied/not_granted'
    WHEN starts_with(text, 'Tool execution blocked: ') THEN 'denied/hook'
    WHEN regexp_like(text, '^[^\n]*(Path not in workspace|must be within one of the workspace directories)') THEN 'denied/guard/workspace'
    WHEN starts_with(text, 'Command substitution using $()') THEN 'denied/guard/substitution'
    WHEN starts_with(text, 'Command rejected because it could not be parsed safely') THEN 'denied/guard/parser'
    WHEN regexp_like(text, '^Tool "[^"]*" not found') THEN 'error/unknown_name/tool'
    WHEN regexp_like(text, '^Failed to edit, (0 occurrences|could not find)') THEN 'error/edit_mismatch/not_found'
    WHEN starts_with(text, 'Failed to edit, ') THEN 'error/edit_mismatch'
    WHEN starts_with(text, 'File not found') THEN 'error/missing_path'
    WHEN starts_with(text, 'params ') OR starts_with(text, 'Path must be absolute') THEN 'error/invalid_input' END AS verdict
  FROM answers WHERE agent = 'gemini'
)
SELECT *, CASE verdict WHEN 'denied/person' THEN 'refused' WHEN 'denied/not_granted' THEN 'unanswered' END AS prompt
FROM labelled
