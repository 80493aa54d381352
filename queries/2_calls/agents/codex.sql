-- purpose: What Codex's results mean. A result with an exit code is a command's own text. Any other
--   is the client's, and its refusals come wrapped in other errors and escaped.
WITH answered AS (
  SELECT call_id, tool, action, is_error, exit_code, text, details,
         (sandbox IN ('read-only', 'workspace-write') OR details['sandbox_outcome'] = 'denied')
           AND NOT coalesce(is_escalated, false) AS is_sandboxed,
         -- What follows the command that the message quotes.
         CASE WHEN exit_code IS NULL AND details['outlived_wait'] IS NULL AND coalesce(details['script'], 'failed') = 'failed' THEN
           regexp_replace(text, '(?s)^(.*?Script error:\s*)?(\w+ failed( for `.*?`)?: (CreateProcess \{ message: "(Codex\()?)?|exec(ution)? error: )?(Rejected\(\\?")?', '')
         END AS message,
         -- A shell's start-up files trip over the sandbox before every command.
         regexp_replace(text, '\S+\.z?sh: line \d+: [^\n]*?(\n|\\n|$)', '', 'g') AS output
  FROM answers WHERE agent = 'codex'
), labelled AS (
  SELECT call_id, tool, CASE
    WHEN regexp_like(message, '^((exec command|patch) rejected|rejected) by user') THEN 'denied/person'
    WHEN regexp_like(message, '^aborted( by user|$)|^Wall time: \S+ seconds\naborted by user') OR details['script'] = 'terminated' THEN 'interrupted'
    WHEN regexp_like(message, '^(Command|Tool call) blocked by PreToolUse hook') THEN 'denied/hook'
    WHEN regexp_like(message, '^(This action was rejected due to unacceptable risk(?s:.*))?Automatic approval review failed') THEN 'denied/reviewer/unavailable'
    WHEN starts_with(message, 'This action was rejected due to unacceptable risk') THEN 'denied/reviewer'
    WHEN starts_with(message, 'approval request failed') THEN 'denied/not_granted'
    WHEN regexp_like(message, '^(approval required by policy|approval policy is \w+[^;]*; reject command|patch rejected: |MCP tool call requires approval)') THEN 'denied/mode'
    WHEN regexp_like(message, '(?s)^`.*` rejected: ') THEN 'denied/rule'
    WHEN regexp_like(text, '^[^\n]*Network access to \\*"[^"]*" (was|is) blocked') AND coalesce(exit_code, 1) <> 0 AND action <> 'wait' THEN 'denied/sandbox/network'
    WHEN details['status'] = 'declined' OR details['decision'] IN ('denied', 'abort') THEN
      CASE WHEN lower(details['decision_source']) = 'user' THEN 'denied/person' ELSE 'denied' END
    WHEN regexp_like(text, '^command timed out after \d+ milliseconds') AND coalesce(exit_code, 124) = 124
         OR regexp_like(message, '^(failed in sandbox[^\n]*command timed out|Sandbox\(Timeout|command timed out)') THEN 'timeout/killed'

    WHEN regexp_like(message, '^(SandboxDenied \{|Sandbox\(Denied \{)') THEN 'denied/sandbox'
    -- Early versions say this of every failure in the sandbox.
    WHEN regexp_like(message, '^(failed in sandbox|sandbox denied exec error)') THEN
      CASE WHEN regexp_like(output, '(?i)operation not permitted|read-only file system|permission denied|seccomp|landlock|could not resolve host')
           THEN 'denied/sandbox' ELSE 'error/exit' END
    WHEN action = 'shell' AND exit_code <> 0 AND is_sandboxed
         AND regexp_like(output, '(?i)[:(] ?(operation not permitted|read-only file system)') THEN 'denied/sandbox'

    WHEN regexp_like(message, '^(apply_patch )?verification failed: Failed to find') THEN 'error/edit_mismatch/not_found'
    WHEN regexp_like(message, '^(apply_patch )?verification failed: Failed to read') THEN 'error/missing_path'
    WHEN regexp_like(message, '^(apply_patch verification failed|failed to parse function arguments)') THEN 'error/invalid_input'
    WHEN regexp_like(message, '^(unsupported (custom tool )?call|\w+ is (unavailable|not supported) in \w+ mode)') THEN 'error/unknown_name/tool'
    -- The end of the session ends a command that was still running.
    WHEN details['outlived_wait'] = 'true' AND coalesce(exit_code, -1) = -1 OR details['script'] = 'running' THEN 'unknown//still_running'
    -- A poll passes on its command's exit code, and the failure is that command's.
    WHEN action = 'wait' AND exit_code IS NOT NULL THEN 'ok'
    WHEN action = 'edit' AND exit_code <> 0 THEN 'error/other'
    WHEN exit_code <> 0 THEN 'error/exit'
    WHEN details['script'] = 'failed' THEN 'error/other'
    WHEN exit_code IS NOT NULL OR is_error IS NOT NULL THEN NULL
    WHEN regexp_like(text, '^([\w/]+( \w+)? failed( for `|: )|execution error: )') THEN 'error/other'
    WHEN action IN ('note', 'wait', 'delegate', 'ask') OR tool = 'close_agent' THEN 'ok' END AS verdict
  FROM answered
)
SELECT call_id, verdict,
       -- `exec --json` leaves out most refused calls, and gives no reason for the others.
       tool IN ('command_execution', 'file_change') AS hides_denials,
       CASE WHEN verdict = 'denied/person' THEN 'refused'
            WHEN verdict IN ('denied/not_granted', 'denied/mode') THEN 'unanswered'
            WHEN verdict IN ('denied/rule', 'denied/hook') THEN 'none' END AS prompt
FROM labelled
