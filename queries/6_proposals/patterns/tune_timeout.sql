-- purpose: Commands that keep running past their limit. A longer default helps only those that ran
--   under the default and are known to finish; any other belongs in the background.
-- threshold: min_sessions = 3, sessions in which a command must time out
-- threshold: min_quick_runs = 12, runs in under half its limit, since its last timeout, that show a command to be slow no longer
WITH finishes AS (
  SELECT agent, project, family, max(took_ms) AS took_ms
  FROM timed_commands
  WHERE took_ms <= 600000
  GROUP BY agent, project, family
), slow AS (
  SELECT agent, project, family,
         count(DISTINCT CASE WHEN timeout_ms IS NULL THEN session_id END) AS default_sessions,
         min(CASE WHEN timeout_ms IS NULL THEN duration_ms END) AS default_ms,
         min(duration_ms) AS limit_ms, max(started_at) AS last_at
  FROM timed_commands
  WHERE outcome = 'timeout'
  GROUP BY agent, project, family
  HAVING count(DISTINCT session_id) >= ${min_sessions}
), quickened AS (
  SELECT s.agent, s.project, s.family
  FROM slow s
  JOIN command_history h ON h.agent = s.agent AND h.project = s.project AND h.family = s.family AND h.started_at > s.last_at
  JOIN call_facts c ON c.call_id = h.call_id
  WHERE c.outcome = 'ok' AND NOT coalesce(c.in_background, false)
  GROUP BY s.agent, s.project, s.family
  -- A run that still needs a limit of its own shows that only some runs are quick.
  HAVING count(DISTINCT CASE WHEN c.duration_ms * 2 < s.limit_ms THEN c.call_id END)
         >= ${min_quick_runs} * (1 + count(DISTINCT CASE WHEN c.duration_ms > s.limit_ms THEN c.call_id END))
), cures AS (
  -- Only Claude Code has a setting for the default, which is two minutes.
  SELECT s.*, f.took_ms,
         coalesce(s.agent = 'claude-code' AND s.default_sessions >= ${min_sessions} AND f.took_ms > greatest(s.default_ms, 120000), false)
           AS needs_longer_default
  FROM slow s LEFT JOIN finishes f ON f.agent = s.agent AND f.project = s.project AND f.family = s.family
  LEFT ANTI JOIN quickened q ON q.agent = s.agent AND q.project = s.project AND q.family = s.family
)
SELECT CASE WHEN needs_longer_default THEN 'default_timeout' ELSE 'slow_command' END AS template,
       CASE WHEN needs_longer_default THEN '' ELSE u.family END AS subject,
       u.family AS fix, u.took_ms AS amount, c.call_id
FROM cures u
JOIN timed_commands c ON c.agent = u.agent AND c.project = u.project AND c.family = u.family
WHERE c.outcome = 'timeout' AND (c.timeout_ms IS NULL OR NOT needs_longer_default)
