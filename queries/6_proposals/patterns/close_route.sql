-- purpose: Routes by which an agent got around a boundary. One is enough for a rule, or for a hook
--   that refused twice. A person's refusal may have been for the moment, and a hook's one a reminder.
-- threshold: min_sessions = 3, sessions that must take the route, unless a rule or hook was passed
WITH lasting AS (
  SELECT agent, project, route, effect FROM detours GROUP BY agent, project, route, effect
  HAVING bool_or(cause = 'rule') OR count(*) FILTER (WHERE cause = 'hook') > 1
      OR count(DISTINCT session_id) >= ${min_sessions}
)
SELECT 'route_' || r.route AS template, r.effect AS subject, coalesce(r.means, '') AS detail, r.next_id AS call_id
FROM detours r JOIN lasting l ON l.agent = r.agent AND l.project = r.project AND l.route = r.route AND l.effect = r.effect
