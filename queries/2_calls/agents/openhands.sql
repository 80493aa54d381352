-- purpose: What OpenHands' results mean. Its exit code -1 says that the command has not ended.
SELECT call_id,
       CASE WHEN details['is_rejected'] = 'true' THEN CASE WHEN details['rejected_by'] = 'hook' THEN 'denied/hook' ELSE 'denied/person' END
            WHEN strpos(details['note'], 'is NOT executed. The previous command') > 0 THEN 'error/other/busy'
            WHEN strpos(details['note'], '[The command timed out after') > 0 AND action <> 'wait' THEN 'timeout/killed'
            WHEN action = 'wait' AND NOT coalesce(is_error, false) THEN 'ok'
            WHEN exit_code = -1 THEN CASE WHEN is_error THEN 'error/other' ELSE 'unknown//still_running' END
            WHEN action = 'shell' THEN NULL
            WHEN regexp_like(text, '^(ERROR:\s*)?No replacement was performed') THEN 'error/edit_mismatch'
            WHEN regexp_like(text, '^(ERROR:\s*)?Invalid `path` parameter[^\n]*does not exist') THEN 'error/missing_path'
            WHEN starts_with(text, 'ERROR:') THEN 'error/other'
            WHEN is_error IS NULL AND action IN ('read', 'edit', 'note') THEN 'ok' END AS verdict,
       CASE WHEN details['is_rejected'] = 'true' AND coalesce(details['rejected_by'], 'user') = 'user'
                 AND NOT regexp_like(text, '^(User rejected the action|Action has been rejected by the user|$)') THEN text END AS person_said
FROM answers WHERE agent = 'openhands'
