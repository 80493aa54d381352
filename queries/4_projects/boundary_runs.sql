-- purpose: How many calls passed each boundary that some call of the project may have been refused at.
-- view: fixed joins
WITH met AS (
  SELECT agent, project, form, unnest([boundary, with_flag]) AS boundary FROM boundary_uses WHERE outcome = 'denied'
), passed AS (
  SELECT agent, project, form, unnest([boundary, with_flag]) AS boundary, call_id FROM boundary_uses WHERE outcome <> 'denied'
)
SELECT p.agent, p.project, p.form, p.boundary, count(DISTINCT p.call_id) AS times_run
FROM met m RIGHT SEMI JOIN passed p ON p.agent = m.agent AND p.project = m.project AND p.form = m.form AND p.boundary = m.boundary
GROUP BY p.agent, p.project, p.form, p.boundary
