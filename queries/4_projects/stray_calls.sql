-- purpose: Commands that failed because the shell was still in the folder of an earlier `cd`: they name a path from the
--   project's root, or they worked once they ran there. Of the agents, only Claude Code keeps its folder between calls.
-- view: fixed joins
WITH strayed AS (
  SELECT c.call_id, c.session_id, c.project, c.error, substr(c.cwd, length(c.checkout) + 2) AS place
  FROM (SELECT DISTINCT call_id FROM symptoms WHERE is_flagged OR complains) y RIGHT SEMI JOIN call_facts c ON y.call_id = c.call_id
  WHERE c.agent = 'claude-code' AND c.action = 'shell' AND starts_with(c.cwd, c.checkout || '/')
), commands AS (
  SELECT s.call_id, s.session_id, s.project, h.folder, h.line, split_part(h.folder, '/', 1) AS top, concat(s.error, y.message) AS error
  FROM strayed s
  JOIN symptoms y ON y.call_id = s.call_id
  JOIN all_sessions a ON a.session_id = s.session_id AND a.cwd <> a.checkout || '/' || s.place
  JOIN command_history h ON h.call_id = s.call_id
  WHERE h.folder <> '' AND ends_with(s.place, h.folder)
)
SELECT DISTINCT c.project, c.call_id, c.session_id, c.folder
FROM (SELECT DISTINCT call_id FROM conditions WHERE template = 'folder' AND fix = '') r RIGHT JOIN commands c ON r.call_id = c.call_id
WHERE r.call_id IS NOT NULL
   OR (regexp_like(c.line, '^cd \w') AND regexp_like(c.error, '(?i)\bcd:.*no such file'))
   OR (strpos(replace(c.line, ' ./', ' ') || '/', ' ' || c.top || '/') > 0
       AND regexp_like(c.error, '(?i)no such file|not found|did not match any|cannot find|does not exist'))
