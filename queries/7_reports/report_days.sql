-- purpose: The amounts that can be added up over any choice of agents, projects and days. A session counts wholly on the day on
--   which it starts. Over all rows, the measures of a category equal those of `report_categories`.
WITH affected AS (
  SELECT DISTINCT f.session_id, k.category,
         CASE WHEN k.unit <> 'calls' THEN f.thread_id WHEN f.is_waste OR k.category <> 'recurring' THEN f.call_id END AS unit_id
  FROM categories k JOIN finding_rows f ON split_part(f.classifier, '.', 1) = k.category WHERE NOT f.is_experimental
), amounts AS (
  SELECT session_id, unnest(['sessions', 'calls', 'calls_with_outcome', 'failed_calls']) AS measure,
         unnest([1, calls, calls_with_outcome, failed_calls]) AS amount
  FROM report_sessions
  UNION ALL
  SELECT session_id, unnest(['nanos', 'requests', 'unpriced_requests']), unnest([nanos, requests, unpriced_requests]) FROM session_costs
  UNION ALL
  SELECT session_id, 'nanos:' || cause, nanos FROM session_causes
  UNION ALL
  SELECT session_id, 'findings:' || category, 1 FROM findings WHERE NOT is_experimental
  UNION ALL
  SELECT session_id, 'affected:' || category, 1 FROM affected WHERE unit_id IS NOT NULL
  UNION ALL
  SELECT o.session_id, 'observable:' || k.category, o.observable FROM categories k JOIN observed_totals o ON o.category = k.observed_as
)
SELECT s.agent, s.project, CAST(s.started_at AS DATE) AS day, a.measure, sum(a.amount) AS amount
FROM report_sessions s JOIN amounts a ON a.session_id = s.session_id
WHERE a.amount <> 0
GROUP BY s.agent, s.project, CAST(s.started_at AS DATE), a.measure
