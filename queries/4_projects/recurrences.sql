-- purpose: Each known kind of mistake in a project, with the correction that most sessions agree on. The agents of a
--   project pool their evidence, and `recurs` tells that one of them alone made the mistake often enough for a finding.
--   `still_fails` is false when the same thing has worked since.
-- threshold: min_sessions = 3, sessions that must make the mistake
-- threshold: min_fix_sessions = 2, sessions that must agree on a correction
WITH pooled AS (
  SELECT *, min(mistake_id) OVER (PARTITION BY project, kind, mistake, signature) AS pool FROM mistakes
), groups AS (
  SELECT pool, project, kind, mistake, min(culprit) AS culprit, min(family) AS family,
         count(DISTINCT session_id) AS sessions, count(*) AS failures, min(started_at) AS first_at, max(started_at) AS last_at
  FROM pooled
  GROUP BY pool, project, kind, mistake
  HAVING count(DISTINCT session_id) >= ${min_sessions} OR kind NOT IN ('command', 'setup', 'tool', 'missing_path')
), votes AS (
  SELECT m.pool, c.fix, count(DISTINCT m.session_id) AS fix_sessions,
         -- Another flag tells more than leaving one out does.
         CASE WHEN c.fix = min(m.family) THEN 1 ELSE 2 END AS worth,
         string_to_array(regexp_match(substr(c.fix, length(min(m.family)) + 1), '^ -([a-zA-Z]{1,4})$')[1], NULL) AS letters
  FROM corrections c JOIN pooled m ON m.call_id = c.call_id AND m.mistake_id = c.mistake_id
  GROUP BY m.pool, c.fix
), agreed AS (
  -- A setup error may be deliberate, such as a gitignored path. Suggest a fix only if half the sessions used it.
  SELECT v.* FROM votes v JOIN groups g ON g.pool = v.pool
  WHERE v.fix_sessions >= least(${min_fix_sessions}, g.sessions) AND (g.kind <> 'setup' OR v.fix_sessions * 2 >= g.sessions)
), fixes AS (
  -- That `-v` ran does not show that it was enough. Where other sessions needed `-vt`, that serves for both.
  SELECT a.* FROM agreed a
  LEFT ANTI JOIN agreed fuller
    ON fuller.pool = a.pool AND array_has_all(fuller.letters, a.letters) AND NOT array_has_all(a.letters, fuller.letters)
  QUALIFY row_number() OVER (PARTITION BY a.pool ORDER BY a.fix_sessions * a.worth DESC, a.fix) = 1
), passes AS (
  SELECT call_id, project, started_at, ltrim(replace(assignments, chr(10), ' ') || ' ' || line) || ' ' AS text, family, split_part(line, ' ', 1) AS head
  FROM command_history WHERE outcome = 'ok' AND status_shows
  UNION ALL
  SELECT call_id, project, started_at, wrapper || ' ' AS text, NULL AS family, wrapper AS head
  FROM command_history WHERE outcome = 'ok' AND status_shows AND wrapper IS NOT NULL
  UNION ALL
  SELECT call_id, project, started_at, target || ' ', NULL, split_part(target, ' ', 1)
  FROM call_facts WHERE outcome = 'ok' AND action IN ('read', 'skill', 'delegate')
), worked AS (
  SELECT g.pool, count(DISTINCT s.call_id) AS times, bool_or(s.started_at > g.last_at) AS after_last
  FROM groups g
  LEFT JOIN fixes f ON f.pool = g.pool
  JOIN passes s ON s.project = g.project AND s.head = split_part(g.mistake, ' ', 1) AND s.started_at > g.first_at
  LEFT ANTI JOIN misuses m ON m.call_id = s.call_id
  WHERE CASE WHEN g.kind = 'flag' THEN s.family = g.family AND strpos(s.text, ' ' || g.culprit || ' ') > 0
             WHEN g.kind = 'too_large' THEN false
             ELSE starts_with(s.text, g.mistake || ' ')
                  AND NOT coalesce(starts_with(f.fix, g.mistake || ' ')
                                   AND array_has_all(string_to_array(s.text, ' '), string_to_array(f.fix, ' ')), false) END
  GROUP BY g.pool
), own AS (
  SELECT pool, mistake_id, min(message) AS message, count(DISTINCT session_id) AS sessions FROM pooled GROUP BY pool, mistake_id
)
SELECT o.mistake_id, g.kind, g.mistake, g.culprit, o.message, o.sessions, o.sessions >= ${min_sessions} AS recurs, f.fix, f.fix_sessions,
       coalesce(w.times, 0) AS exceptions, coalesce(NOT w.after_last AND w.times * 4 <= g.failures, true) AS still_fails
FROM groups g
JOIN own o ON o.pool = g.pool
LEFT JOIN fixes f ON f.pool = g.pool
LEFT JOIN worked w ON w.pool = g.pool
-- A failing test or build is ordinary work, unless most sessions cured it with one other command.
WHERE g.kind <> 'command' OR f.fix_sessions * 2 >= g.sessions
