-- id: slip.call
-- version: 1
-- purpose: Calls that could not work as written: wrong arguments or syntax, or a file, command, skill
--   or tool that is not there. A thread's calls of one family make one finding. A shell command's
--   missing path does not count, since that is how one asks whether a file exists.
-- layer: guides
-- false alarms: Reading a file that may or may not exist; a program that prints its usage on purpose.
SELECT thread_id || family AS finding_key, call_id,
       concat(count(*) OVER same, CASE WHEN count(*) OVER same = 1 THEN ' call' ELSE ' calls' END,
              CASE family WHEN 'missing_path' THEN ' named a path that does not exist'
                          WHEN 'directory' THEN ' took a folder for a file'
                          WHEN 'unknown_name' THEN ' named a skill, agent type or tool that does not exist'
                          WHEN 'unknown_command' THEN ' named a program or script that is not there'
                          WHEN 'shell_syntax' THEN ' had a syntax or glob that the shell rejected'
                          WHEN 'usage' THEN ' had a wrong flag, subcommand or argument'
                          ELSE ' had input that the tool rejected' END,
              CASE WHEN count(*) OVER same = 1 THEN ': `' ELSE ', first `' END
                || left(regexp_replace(first_value(target) OVER (PARTITION BY thread_id, family ORDER BY position), '\s+', ' ', 'g'), 80) || '`') AS summary
FROM failures
WHERE family IN ('directory', 'invalid_input', 'unknown_name', 'usage', 'shell_syntax')
   OR (family = 'missing_path' AND action <> 'shell') OR (family = 'unknown_command' AND action = 'shell')
WINDOW same AS (PARTITION BY thread_id, family)
