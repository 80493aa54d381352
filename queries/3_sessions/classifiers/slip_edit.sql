-- id: slip.edit
-- version: 1
-- purpose: Edits that a tool rejected, since the agent had not read the file, or had its text wrong.
--   A thread's edits of one family make one finding.
-- layer: guides
-- false alarms: A file that a person or a formatter changed after the agent read it.
SELECT thread_id || family AS finding_key, call_id,
       concat(count(*) OVER same, CASE WHEN count(*) OVER same = 1 THEN ' edit' ELSE ' edits' END,
              CASE family WHEN 'unread_file' THEN ' came before the file was read'
                          WHEN 'stale_file' THEN ' met a file that had changed since it was read'
                          WHEN 'syntax' THEN ' would have broken the syntax'
                          ELSE ' could not be applied as written' END,
              CASE WHEN count(*) OVER same = 1 THEN ': `' ELSE ', first `' END
                || left(regexp_replace(first_value(target) OVER (PARTITION BY thread_id, family ORDER BY position), '\s+', ' ', 'g'), 80) || '`') AS summary
FROM failures
WHERE family IN ('edit_mismatch', 'unread_file', 'stale_file', 'syntax')
WINDOW same AS (PARTITION BY thread_id, family)
