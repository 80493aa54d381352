-- purpose: What GitHub Copilot CLI's results mean. It kills no command, but stops waiting for it, so it shows no timeouts.
WITH labelled AS (
  SELECT call_id, details['feedback'] AS person_said, is_error IS NULL AND details['outlived_wait'] IS NULL AS hides_denials,
         starts_with(details['decision'], 'approved') AND coalesce(details['decision_source'], 'human_response') = 'human_response' AS is_approved, CASE
    WHEN details['outlived_wait'] = 'true' AND exit_code IS NULL THEN 'unknown//still_running'
    WHEN NOT coalesce(is_error, false) THEN NULL
    WHEN details['decision'] = 'denied-by-permission-request-hook' THEN 'denied/hook'
    WHEN details['decision'] = 'denied-no-approval-rule-and-could-not-request-from-user'
         OR regexp_like(text, '^Permission denied (because no interactive user|and could not request permission)') THEN 'denied/not_granted'
    WHEN details['decision'] IN ('denied-by-rules', 'denied-by-content-exclusion-policy')
         OR starts_with(text, 'Permission to run this tool was denied due ') THEN 'denied/rule'
    WHEN details['decision'] = 'cancelled' THEN 'interrupted'
    -- A program that hosts the client may answer in a person's place.
    WHEN (details['decision'] = 'denied-interactively-by-user' OR details['error_type'] = 'rejected')
         AND coalesce(details['decision_source'], 'human_response') = 'human_response'
      THEN CASE WHEN action = 'ask' THEN 'declined' ELSE 'denied/person' END
    WHEN details['error_type'] IN ('denied', 'rejected') THEN 'denied'
    WHEN action = 'edit' AND text = 'No match found' THEN 'error/edit_mismatch/not_found'
    WHEN action = 'edit' AND text = 'Multiple matches found' THEN 'error/edit_mismatch/ambiguous'
    WHEN text = 'Path does not exist' THEN 'error/missing_path'
    WHEN regexp_like(text, '^Tool ''[^'']*'' does not exist') THEN 'error/unknown_name/tool'
    WHEN regexp_like(text, '^"\w+": Required') THEN 'error/invalid_input' END AS verdict
  FROM answers WHERE agent = 'copilot'
)
SELECT call_id, verdict, person_said, hides_denials, true AS hides_timeouts,
       CASE WHEN verdict = 'denied/person' THEN 'refused' WHEN verdict = 'denied/not_granted' THEN 'unanswered'
            WHEN is_approved THEN 'approved' END AS prompt
FROM labelled
