-- purpose: Boundaries that the agent keeps hitting, and that nothing passes in the project. An
--   unavailable reviewer is no decision to keep the agent out. `fix` is the permitted way to do the same, if there is one.
--   A guard of the client explains itself, and so needs two sessions more.
-- threshold: min_sessions = 3, sessions that must hit the boundary
WITH hooked AS (
  -- A hook may be newer than the command's first runs, so only what passed since its first refusal speaks against it.
  SELECT h.call_id, h.session_id, h.agent, h.project, h.family, h.started_at
  FROM boundaries b JOIN command_history h ON h.call_id = b.call_id
  WHERE b.cause = 'hook' AND coalesce(b.times_run, 1) > 0 AND NOT h.is_read_only AND NOT h.is_nested
), blocked AS (
  SELECT k.agent, k.project, k.family
  FROM (SELECT agent, project, family, min(started_at) AS first_at, max(started_at) AS last_at, count(DISTINCT call_id) AS refusals
        FROM hooked GROUP BY agent, project, family) k
  JOIN command_history h ON h.agent = k.agent AND h.project = k.project AND h.family = k.family AND h.started_at >= k.first_at
  GROUP BY k.agent, k.project, k.family, k.refusals
  HAVING count(DISTINCT CASE WHEN h.outcome <> 'denied' THEN h.call_id END) * 4 <= k.refusals
     AND NOT bool_or(h.outcome <> 'denied' AND h.started_at > k.last_at)
), hits AS (
  SELECT h.call_id, h.session_id, h.agent, h.project, 'hook' AS cause, 'close_command' AS template, h.family AS subject
  FROM blocked k JOIN hooked h ON h.agent = k.agent AND h.project = k.project AND h.family = k.family
  UNION
  SELECT call_id, session_id, agent, project, cause,
         CASE WHEN cause = 'guard' THEN 'guard_' || subcause ELSE 'close_' || form END AS template,
         CASE WHEN cause = 'guard' THEN subcause ELSE boundary END AS subject
  FROM boundaries
  WHERE (cause = 'guard' AND subcause IN ('sleep', 'isolation'))
     OR (times_run = 0 AND cause IN ('person', 'rule', 'hook', 'reviewer', 'sandbox', 'not_granted', 'mode')
         AND coalesce(subcause, '') <> 'unavailable')
), repeated AS (
  SELECT agent, project, template, subject,
         -- With a rule in place, or too few refusals by a person, no new deny rule is called for.
         CASE WHEN bool_or(cause = 'rule') THEN 'rule'
              WHEN count(DISTINCT CASE WHEN cause = 'person' THEN session_id END) >= ${min_sessions} THEN 'person'
              WHEN count(DISTINCT CASE WHEN cause IN ('person', 'not_granted', 'mode') THEN session_id END)
                   >= ${min_sessions} THEN 'not_granted'
              ELSE min(CASE WHEN cause NOT IN ('person', 'not_granted', 'mode') THEN cause END) END AS detail
  FROM hits
  GROUP BY agent, project, template, subject
  HAVING count(DISTINCT session_id) >= ${min_sessions} + CASE WHEN bool_and(cause = 'guard') THEN 2 ELSE 0 END
)
SELECT r.template, r.subject, r.detail, w.way AS fix, w.sessions AS fix_sessions, h.call_id
FROM repeated r
JOIN hits h ON h.agent = r.agent AND h.project = r.project AND h.template = r.template AND h.subject = r.subject
LEFT JOIN permitted_ways w ON w.project = r.project AND w.boundary = r.subject AND r.template = 'close_command'
