-- purpose: Commands that keep running past their limit. A longer default helps only those that ran
--   under the default and are known to finish; any other belongs in the background.
-- threshold: min_sessions = 3, sessions in which a command must time out
WITH commands AS (
  SELECT c.call_id, c.session_id, c.agent, c.project, c.outcome, c.timeout_ms, c.started_at, c.duration_ms,
         s.family
  FROM call_facts c JOIN shell_calls s ON s.call_id = c.call_id
  WHERE s.working_parts = 1 AND NOT s.sleeps AND NOT coalesce(c.in_background, false)
), finishes AS (
  SELECT agent, project, family, max(took_ms) AS took_ms
  FROM (SELECT c.agent, c.project, c.family,
               CASE WHEN c.outcome = 'timeout'
                    THEN (CAST(e.happened_at AS BIGINT) - CAST(c.started_at AS BIGINT)) / 1000
                    WHEN c.outcome = 'ok' AND c.duration_ms < c.timeout_ms THEN c.duration_ms END AS took_ms
        FROM commands c
        LEFT JOIN events e ON e.call_id = c.call_id AND e.kind = 'background_end' AND e.details['status'] = 'completed')
  WHERE took_ms <= 600000
  GROUP BY agent, project, family
), slow AS (
  SELECT agent, project, family,
         count(DISTINCT CASE WHEN timeout_ms IS NULL THEN session_id END) AS default_sessions,
         min(CASE WHEN timeout_ms IS NULL THEN duration_ms END) AS default_ms
  FROM commands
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
JOIN commands c ON c.agent = u.agent AND c.project = u.project AND c.family = u.family
WHERE c.outcome = 'timeout' AND (c.timeout_ms IS NULL OR NOT needs_longer_default)
