-- id: audit.regression
-- version: 1
-- purpose: A family of failures rose in a project after a new model, client version, tag or accepted
--   change: in the share of sessions, beyond chance, and for each call. It must not have risen as well in the
--   sessions of that time which lack the change, nor just before it.
-- threshold: min_cases = 5, sessions with the change that must have the failure
-- threshold: max_sessions = 30, sessions that are compared on each side
-- threshold: min_z = 3.3, standard errors by which the share of sessions must rise
-- threshold: min_ratio = 3.0, factor by which the failures for each call must rise
-- layer: observability
-- false alarms: The work changed at the same time. The finding names what coincided, and no cause.
WITH bearers AS (
  SELECT o.agent, o.project, t.trait, o.session_id, o.rank FROM session_traits t JOIN ranked_sessions o ON o.session_id = t.session_id
  QUALIFY row_number() OVER (PARTITION BY o.agent, o.project, t.trait ORDER BY o.rank) <= ${max_sessions}
), changes AS (
  SELECT agent, project, trait, min(rank) AS first, max(rank) AS last FROM bearers
  GROUP BY agent, project, trait HAVING min(rank) > ${min_cases} AND count(*) >= ${min_cases}
), sides AS (
  SELECT c.agent, c.project, c.trait, o.session_id, o.calls, b.session_id IS NOT NULL AS is_after, o.rank < c.first AS is_before,
         b.session_id IS NULL AND o.rank >= c.first - ${min_cases} AS is_control
  FROM changes c
  JOIN ranked_sessions o ON o.agent = c.agent AND o.project = c.project AND o.rank BETWEEN c.first - ${max_sessions} AND c.last
  LEFT JOIN bearers b ON b.session_id = o.session_id AND b.trait = c.trait
), failing AS (
  SELECT session_id, family, count(*) AS failures FROM failures WHERE family NOT IN ('none', 'silent')
  GROUP BY session_id, family
), totals AS (
  SELECT agent, project, trait, count(*) FILTER (WHERE is_after) AS n1, count(*) FILTER (WHERE is_before) AS n0,
         count(*) FILTER (WHERE is_control AND is_before) AS just_before, count(*) FILTER (WHERE is_control AND NOT is_before) AS beside,
         sum(calls) FILTER (WHERE is_after) AS calls1, sum(calls) FILTER (WHERE is_before) AS calls0
  FROM sides GROUP BY agent, project, trait
), hits AS (
  SELECT s.agent, s.project, s.trait, f.family, count(*) FILTER (WHERE is_after) AS x1, count(*) FILTER (WHERE is_before) AS x0,
         count(*) FILTER (WHERE is_control AND is_before) AS x_just_before, count(*) FILTER (WHERE is_control AND NOT is_before) AS x_beside,
         sum(f.failures) FILTER (WHERE is_after) AS failures1, coalesce(sum(f.failures) FILTER (WHERE is_before), 0) AS failures0
  FROM sides s JOIN failing f ON f.session_id = s.session_id
  GROUP BY s.agent, s.project, s.trait, f.family
), tested AS (
  SELECT h.agent, h.project, h.trait, h.family, x0, n0, x1, n1,
         round((CAST(x1 * n0 - x0 * n1 AS DOUBLE) / (n0 + n1) - 0.5)
               / nullif(sqrt(CAST(n0 * n1 * (x0 + x1) * (n0 + n1 - x0 - x1) AS DOUBLE) / ((n0 + n1) * (n0 + n1) * greatest(n0 + n1 - 1, 1))), 0), 9) AS z
  FROM hits h JOIN totals t ON t.agent = h.agent AND t.project = h.project AND t.trait = h.trait
  WHERE x1 >= ${min_cases} AND failures1 * calls0 >= ${min_ratio} * failures0 * calls1
    -- A control has risen too if its share is half that of the sessions with the change.
    AND 2 * x_just_before * n1 < greatest(x1 * just_before, 1) AND 2 * x_beside * n1 < greatest(x1 * beside, 1)
), found AS (
  SELECT * FROM tested WHERE z >= ${min_z}
  QUALIFY row_number() OVER (PARTITION BY agent, project, family ORDER BY z DESC, trait) = 1
)
SELECT concat_ws(' ', r.agent, r.project, r.family, r.trait) AS finding_key, f.call_id, false AS is_waste,
       concat('`', r.family, '` failures rose from ', r.x0, ' of ', r.n0, ' sessions to ', r.x1, ' of ', r.n1, ' after ', left(r.trait, 120)) AS summary
FROM found r
JOIN bearers b ON b.agent = r.agent AND b.project = r.project AND b.trait = r.trait
JOIN failures f ON f.session_id = b.session_id AND f.family = r.family
