-- purpose: For each agent and project, its sessions, and those with a finding in each layer of the harness.
WITH sizes AS (
  SELECT agent, project, count(*) AS sessions, sum(calls) AS calls FROM session_totals
  WHERE project IS NOT NULL GROUP BY agent, project
), found AS (
  SELECT agent, project, layer, count(DISTINCT session_id) AS affected FROM finding_rows
  WHERE layer IS NOT NULL AND NOT is_experimental GROUP BY agent, project, layer
)
SELECT s.*, f.layer, f.affected FROM sizes s LEFT JOIN found f ON f.agent = s.agent AND f.project = s.project
