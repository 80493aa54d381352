-- purpose: Boundaries that the agent keeps hitting, and that nothing passes in the project. An
--   unavailable reviewer is no decision to keep the agent out.
-- threshold: min_sessions = 3, sessions that must hit the boundary
WITH hits AS (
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
  HAVING count(DISTINCT session_id) >= ${min_sessions}
)
SELECT r.template, r.subject, r.detail, h.call_id
FROM repeated r
JOIN hits h ON h.agent = r.agent AND h.project = r.project AND h.template = r.template AND h.subject = r.subject
