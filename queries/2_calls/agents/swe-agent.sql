-- purpose: What SWE-agent's observations mean. It keeps no exit codes, so how a shell command ended
--   is unknown unless the harness stepped in. Its own commands say when they fail.
SELECT call_id,
       CASE WHEN regexp_like(text, '(?s)^The command ''.*'' was cancelled because it took more than|(^|\n)EXECUTION TIMED OUT[A-Z -]*\.?\s*$') THEN 'timeout/killed'
            WHEN regexp_like(text, '(?s)^Operation ''.*'' is not supported by this environment') THEN 'denied/guard'
            WHEN starts_with(text, 'Your bash command contained syntax errors and was NOT executed') THEN 'error/other/syntax'
            WHEN action = 'shell' OR action = 'other' THEN NULL
            WHEN regexp_like(text, '^Your proposed edit has introduced new syntax error') THEN 'error/other/syntax'
            WHEN regexp_like(text, '^(No replacement was performed|Your edit was not applied|Found more than one occurrence)') THEN 'error/edit_mismatch'
            WHEN regexp_like(text, '^((Error: )?(File|Directory) \S+ not found|The path \S+ does not exist)') THEN 'error/missing_path'
            WHEN regexp_like(text, '^(Error|ERROR|Usage|usage|No file open|Invalid `)') THEN 'error/other'
            ELSE 'ok' END AS verdict
FROM answers WHERE agent = 'swe-agent'
