-- purpose: What OpenCode's results mean. A command that ran is `completed` whatever its exit code.
WITH answered AS (
  SELECT a.call_id, a.action, a.tool, a.is_error, a.exit_code, a.details, regexp_replace(a.text, '^Error: ', '') AS text,
         c.request_id, c.ordinal,
         -- `opencode run` refuses every prompt at once, in a person's words. A person may go on with its session.
         u.session_id IS NOT NULL AND coalesce(a.duration_ms, 0) < 2000 AS is_unattended
  FROM answers a JOIN chosen_calls c ON c.call_id = a.call_id
  LEFT JOIN (SELECT DISTINCT session_id FROM stored_threads
             WHERE delegate_id IS NULL AND details['denies_questions'] = 'true') u ON u.session_id = c.session_id
  WHERE a.agent = 'opencode'
), labelled AS (
  SELECT call_id, request_id, ordinal,
         regexp_match(text, '(?s)^The user rejected .*? with the following feedback: (.*)')[1] AS feedback, CASE
    WHEN action = 'shell' AND coalesce(exit_code, 1) <> 0 AND (details['timed_out'] = 'true'
         OR regexp_like(text, '<(bash|shell)_metadata>[^<]*tool terminated command after exceeding timeout')) THEN 'timeout/killed'
    WHEN action = 'shell' AND regexp_like(text, '<(bash|shell)_metadata>[^<]*User aborted the command') THEN 'interrupted'
    WHEN NOT is_error THEN CASE WHEN tool = 'invalid' THEN 'error/invalid_input' END
    WHEN action = 'ask' AND regexp_like(text, '^The user (dismissed|rejected)') THEN 'declined'
    WHEN starts_with(text, 'The user rejected permission to use this specific tool call') THEN
      CASE WHEN is_unattended THEN 'denied/not_granted' ELSE 'denied/person' END
    WHEN starts_with(text, 'The user has specified a rule which prevents you') THEN 'denied/rule'
    -- 2.x gives a rule's block and a person's refusal one type.
    WHEN details['error_type'] = 'permission.rejected' THEN 'denied'
    WHEN regexp_like(text, '^(Tool execution (aborted|interrupted)|User aborted the command)') THEN 'interrupted'
    WHEN starts_with(text, 'File not found') THEN 'error/missing_path'
    WHEN regexp_like(text, '^(oldString not found|Could not find oldString)') THEN 'error/edit_mismatch/not_found'
    WHEN starts_with(text, 'Found multiple matches for oldString') THEN 'error/edit_mismatch/ambiguous' END AS verdict
  FROM answered
), ranked AS (
  -- One refusal also rejects every other request that is pending.
  SELECT *, row_number() OVER (PARTITION BY coalesce(request_id, call_id), verdict ORDER BY feedback IS NULL, ordinal) AS place
  FROM labelled
)
SELECT call_id, feedback AS person_said,
       CASE WHEN verdict = 'denied/person' AND place > 1 AND feedback IS NULL THEN 'denied/person/while_waiting' ELSE verdict END AS verdict,
       CASE WHEN verdict = 'denied/person' AND place = 1 THEN 'refused' WHEN verdict = 'denied/not_granted' THEN 'unanswered' END AS prompt
FROM ranked
