-- purpose: Commands that keep running past their limit. A longer default helps only those that ran
--   under the default and are known to finish; any other belongs in the background.
-- threshold: min_sessions = 3, sessions in which a command must time out
WITH finishes AS (
  SELECT agent, project, family, max(took_ms) AS took_ms
  FROM timed_commands
  WHERE took_ms <= 600000
  GROUP BY agent, project, family
), slow AS (
  SELECT agent, project, family,
         count(DISTINCT CASE WHEN timeout_ms IS NULL THEN session_id END) AS default_sessions,
         min(CASE WHEN timeout_ms IS NULL THEN duration_ms END) AS default_ms
  FROM timed_commands
  WHERE outcome = 'timeout'
  GROUP BY agent, project, family
  HAVING count(DISTINCT session_id) >= ${min_sessions}
), cures AS (
  -- Only Claude Code has a setting for the default.
  SELECT s.*, f.took_ms,
         coalesce(s.agent = 'claude-code' AND s.default_sessions >= ${min_sessions} AND f.took_ms > s.default_ms, false)
           AS needs_longer_default
  FROM slow s LEFT JOIN finishes f ON f.agent = s.agent AND f.project = s.project AND f.family = s.family
)
SELECT CASE WHEN needs_longer_default THEN 'default_timeout' ELSE 'slow_command' END AS template,
       CASE WHEN needs_longer_default THEN '' ELSE u.family END AS subject,
       u.family AS fix, u.took_ms AS amount, c.call_id
FROM cures u
JOIN timed_commands c ON c.agent = u.agent AND c.project = u.project AND c.family = u.family
WHERE c.outcome = 'timeout' AND (c.timeout_ms IS NULL OR NOT needs_longer_default)
