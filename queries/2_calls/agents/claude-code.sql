-- purpose: What Claude Code's results mean. The client's messages start the text, and are matched
--   only there: the same words further in are a command's own output. `denial_kind` is misnamed
--   (`user-rejected` is also a headless refusal), so the permission decision is tested before it.
WITH blocked_by_hook AS (
  SELECT DISTINCT call_id FROM events WHERE kind = 'hook_block' AND details['hook_event'] = 'PreToolUse'
), answered AS (
  SELECT r.call_id, r.action, r.timeout_ms, r.in_background, r.is_error, r.exit_code, r.duration_ms,
         CASE WHEN NOT r.is_error THEN left(r.output_head, 120)
              ELSE regexp_replace(r.text, '^\s*(<tool_use_error>)?(Error: )?', '') END AS text,
         -- Telemetry has no output, and only the kind of an error.
         r.output_head IS NULL OR r.details['error_type'] IS NOT NULL AS hides_timeouts,
         r.details['is_interrupt'] = 'true' AS is_interrupt,
         r.details['decision'] AS decision, r.details['decision_source'] AS decision_source,
         r.details['reason_type'] AS reason_type, r.details['reason_code'] AS reason_code,
         starts_with(r.details['reason_code'], 'hook:PreToolUse') AS is_hook_decision,
         r.details['denial_kind'] AS denial_kind, r.details['refused_by'] AS refused_by,
         r.details['denied_by_person'] = 'true' AS denied_by_person,
         r.details['timed_out_after_ms'] AS timed_out_after_ms,
         r.details['backgrounded_by_user'] = 'true' AS backgrounded_by_user,
         r.details['showed_progress'] = 'true' AS showed_progress
  FROM answers r WHERE r.agent = 'claude-code'
), joined AS (
  -- A join copies its rows, so it comes after the outputs are cut.
  SELECT a.*, h.call_id IS NOT NULL AS is_hook_block FROM answered a LEFT JOIN blocked_by_hook h ON h.call_id = a.call_id
), labelled AS (
  SELECT call_id, text, decision, decision_source, reason_type, reason_code, is_hook_decision, hides_timeouts, CASE
    WHEN NOT is_error THEN CASE
      WHEN action = 'read' AND regexp_like(text, '^(<system-reminder>)?(File unchanged since|Wasted call)') THEN 'ok//unchanged'
      WHEN action <> 'shell' OR in_background OR backgrounded_by_user THEN 'ok'
      WHEN timed_out_after_ms IS NOT NULL THEN 'timeout/backgrounded'
      WHEN regexp_like(text, '^Command did not complete within its \S+ timeout and was moved to the background') THEN 'timeout/backgrounded'
      -- Before 2.1.217 the words are those for a command that asked for the background.
      WHEN starts_with(text, 'Command running in background with ID:')
           AND coalesce(duration_ms >= least(coalesce(timeout_ms, 120000), 600000) - 1000, true) THEN 'timeout/backgrounded'
      ELSE 'ok' END

    WHEN regexp_like(text, '^(Sibling tool call errored|Cancelled: parallel tool call )') THEN 'cancelled'
    WHEN is_interrupt OR regexp_like(text, '^(Exit code \d+\n)?\[Request interrupted by user') THEN 'interrupted'
    WHEN regexp_like(text, '^(Exit code \d+\n)?Command timed out after \d|^Ripgrep search timed out after') THEN 'timeout/killed'

    WHEN denied_by_person OR (decision = 'reject' AND starts_with(decision_source, 'user_'))
         OR regexp_like(text, '^(The user doesn''t want to (proceed with this tool use|take this action)|Permission for this tool use was denied\.)')
      THEN CASE WHEN action = 'ask' THEN 'declined'
                -- Esc during a call is logged as a refusal of it.
                WHEN showed_progress THEN 'denied/person/while_running'
                -- So are the calls that were waiting behind a refused or stopped one.
                WHEN starts_with(text, 'The user doesn''t want to take this action') THEN 'denied/person/while_waiting'
                ELSE 'denied/person' END
    WHEN is_hook_block OR refused_by = 'hook' OR (decision = 'reject' AND decision_source = 'hook')
         OR regexp_like(text, '^(PreToolUse:\S+ hook (blocking )?error|Hook PreToolUse:\S+ denied|\w+ operation blocked by hook)') THEN 'denied/hook'
    -- A hook asked, and nobody could answer.
    WHEN decision = 'reject' AND is_hook_decision THEN 'denied/hook/ask'
    WHEN denial_kind = 'automode-unavailable'
         OR regexp_like(text, '^(Auto mode is unavailable|\S+ is temporarily unavailable, so auto mode cannot)') THEN 'denied/reviewer/unavailable'
    WHEN starts_with(denial_kind, 'automode-') OR (decision = 'reject' AND reason_type = 'classifier')
         OR starts_with(text, 'Permission for this action was denied by the Claude Code auto mode') THEN 'denied/reviewer'
    WHEN (decision = 'reject' AND reason_type = 'mode')
         OR regexp_like(text, '^Permission to use \S+ has been (auto-)?denied (because Claude Code is running )?in don') THEN 'denied/mode'
    WHEN (decision = 'reject' AND reason_type = 'asyncAgent')
         OR regexp_like(text, '^Permission to use \S+ has been auto-denied \(prompts unavailable') THEN 'denied/not_granted'
    WHEN decision = 'reject' AND denial_kind = 'user-rejected' THEN
      CASE WHEN starts_with(reason_code, 'rule:') THEN 'denied/not_granted/ask_rule' ELSE 'denied/not_granted' END
    -- Early clients refuse this themselves, and ask no one.
    WHEN regexp_like(text, '^cd to ''[^\n]*'' was blocked\. For security') THEN 'denied/guard'
    WHEN regexp_like(text, '^(Claude requested permissions to |This command requires approval|A nested command in this command can''t be checked|This Bash command contains multiple operations\. The following parts? requires? approval|[\w ]+ (in|to) ''[^\n]*'' (was blocked\. For security, Claude Code|needs approval\.))') THEN 'denied/not_granted'
    WHEN regexp_like(text, '^No such tool available: \S+ \S+ is disabled for this session') THEN 'denied/rule/tool_removed'
    -- Telemetry words a deny rule and a prompt that nobody could answer alike.
    WHEN decision = 'reject' AND text = '' THEN 'denied'
    WHEN decision = 'reject' OR denial_kind = 'permission-rule'
         OR regexp_like(text, '^(Permission to (use|read|edit) (?s:.*) has been denied|File is in a directory that is denied by|Agent type ''[^'']*'' has been denied by permission rule)') THEN 'denied/rule'
    WHEN starts_with(text, 'Blocked: sleep ') THEN 'denied/guard/sleep'
    WHEN regexp_like(text, '^(This background session hasn''t isolated|This session is now isolated in)') THEN 'denied/guard/isolation'

    WHEN exit_code IS NOT NULL THEN 'error/exit'
    WHEN starts_with(text, 'String to replace not found') THEN 'error/edit_mismatch/not_found'
    WHEN regexp_like(text, '^Found \d+ matches of the string to replace') THEN 'error/edit_mismatch/ambiguous'
    WHEN starts_with(text, 'No changes to make') THEN 'error/edit_mismatch/no_change'
    WHEN starts_with(text, 'File has not been read yet') THEN 'error/unread_file'
    WHEN regexp_like(text, '^File has been (unexpectedly )?modified') THEN 'error/stale_file'
    WHEN regexp_like(text, '^(File|Path|Directory) does not exist') THEN 'error/missing_path'
    WHEN regexp_like(text, '^File content \([^)]*\) exceeds maximum allowed') THEN 'error/too_large'
    WHEN starts_with(text, 'InputValidationError') THEN 'error/invalid_input'
    WHEN starts_with(text, 'Unknown skill:') THEN 'error/unknown_name/skill'
    WHEN regexp_like(text, '^Agent type ''[^'']*'' not found') THEN 'error/unknown_name/delegate'
    WHEN starts_with(text, 'No such tool available') THEN 'error/unknown_name/tool'
    WHEN regexp_like(text, '^(Tool permission request failed|Bash command permission check failed)') THEN 'error/other'
    -- Clients before 2.0.37 give a failed command's output with no exit code.
    WHEN is_error AND action = 'shell' THEN 'error/exit' END AS label
  FROM joined
)
SELECT call_id, label AS verdict, hides_timeouts,
       CASE WHEN starts_with(label, 'denied/person') OR label = 'declined' THEN btrim(coalesce(
         regexp_match(text, '(?s)(?:the user said:|following reason for the rejection:)\s*(.*)')[1],
         -- An SDK host answers in its own words alone.
         CASE WHEN NOT regexp_like(text, '^(The user doesn''t want to |Permission for this tool use)') THEN nullif(text, '') END))
       END AS person_said,
       CASE WHEN label = 'denied/person' THEN 'refused'
            -- No allow rule would spare the person a hook's question.
            WHEN is_hook_decision THEN 'none'
            WHEN starts_with(label, 'denied/not_granted') OR label = 'denied/mode' THEN 'unanswered'
            -- Telemetry alone: see `approvals`.
            WHEN hides_timeouts OR label = 'denied' THEN NULL
            -- In a headless run, a match of the user's own rule has a `user_` source too.
            WHEN decision = 'accept' AND reason_type = 'rule' AND reason_code IS NULL THEN 'none'
            WHEN decision = 'accept' AND starts_with(decision_source, 'user_') THEN 'approved'
            WHEN decision IS NOT NULL OR (starts_with(label, 'denied') AND NOT starts_with(label, 'denied/person/while_')) THEN 'none'
       END AS prompt
FROM labelled
