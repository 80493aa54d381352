-- purpose: Mistakes made in several sessions of a project, each with the correction that most
--   sessions agree on. `still_fails` is false when the same thing has worked since.
-- threshold: min_sessions = 3, sessions that must make the mistake
-- threshold: min_fix_sessions = 2, sessions that must agree on a correction
WITH groups AS (
  SELECT mistake_id, agent, project, kind, mistake, min(culprit) AS culprit, min(family) AS family,
         min(message) AS message, count(DISTINCT session_id) AS sessions, count(*) AS failures,
         min(started_at) AS first_at, max(started_at) AS last_at
  FROM mistakes
  GROUP BY mistake_id, agent, project, kind, mistake
  HAVING count(DISTINCT session_id) >= ${min_sessions}
), votes AS (
  SELECT c.mistake_id, c.fix, count(DISTINCT m.session_id) AS fix_sessions,
         -- Another flag tells more than leaving one out does.
         CASE WHEN c.fix = min(m.family) THEN 1 ELSE 2 END AS worth
  FROM corrections c JOIN mistakes m ON m.call_id = c.call_id AND m.mistake_id = c.mistake_id
  GROUP BY c.mistake_id, c.fix
  HAVING count(DISTINCT m.session_id) >= ${min_fix_sessions}
), fixes AS (
  -- A setup error may be deliberate, such as a gitignored path. Suggest a fix only if half the sessions used it.
  SELECT v.* FROM votes v JOIN groups g ON g.mistake_id = v.mistake_id
  WHERE g.kind <> 'setup' OR v.fix_sessions * 2 >= g.sessions
  QUALIFY row_number() OVER (PARTITION BY v.mistake_id ORDER BY v.fix_sessions * v.worth DESC, v.fix) = 1
), successes AS (
  SELECT call_id, agent, project, started_at, ltrim(assignments || ' ' || line) || ' ' AS text, family
  FROM command_history WHERE outcome = 'ok' AND status_shows
  UNION ALL
  SELECT call_id, agent, project, started_at, target || ' ', NULL
  FROM call_facts WHERE outcome = 'ok' AND action IN ('read', 'skill', 'delegate')
), worked AS (
  SELECT g.mistake_id, count(DISTINCT s.call_id) AS times, bool_or(s.started_at > g.last_at) AS after_last
  FROM groups g
  LEFT JOIN fixes f ON f.mistake_id = g.mistake_id
  JOIN successes s ON s.agent = g.agent AND s.project = g.project AND s.started_at > g.first_at
  WHERE CASE WHEN g.kind = 'flag' THEN s.family = g.family AND strpos(s.text, ' ' || g.culprit || ' ') > 0
             WHEN g.kind = 'too_large' THEN false
             ELSE starts_with(s.text, g.mistake || ' ')
                  AND NOT coalesce(starts_with(f.fix, g.mistake || ' ')
                                   AND array_has_all(string_to_array(s.text, ' '), string_to_array(f.fix, ' ')), false) END
  GROUP BY g.mistake_id
)
SELECT g.mistake_id, g.kind, g.mistake, g.culprit, g.message, g.sessions, f.fix, f.fix_sessions,
       coalesce(NOT w.after_last AND w.times * 4 <= g.failures, true) AS still_fails
FROM groups g
LEFT JOIN fixes f ON f.mistake_id = g.mistake_id
LEFT JOIN worked w ON w.mistake_id = g.mistake_id
-- A failing test or build is ordinary work, unless most sessions cured it with one other command.
WHERE g.kind <> 'command' OR f.fix_sessions * 2 >= g.sessions
