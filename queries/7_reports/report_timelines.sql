-- purpose: What the timelines of the sessions in $1 show: their failed calls, the calls and events of their findings, and the calls
--   in $2 with one call before and two after. Both lists have an id on each line. A place counts the session's calls, those of its
--   delegates included, and an event takes the place of the last call before it. `lanes` names the categories of which it is a case.
WITH marks AS (
  SELECT call_id, 'failed call' AS lane, false AS is_cited FROM failures
  UNION ALL
  SELECT call_id, category, false FROM cases
  UNION ALL
  SELECT call_id, CASE WHEN starts_with(classifier, 'audit.') THEN 'audit' END, false FROM finding_rows WHERE NOT is_experimental
  UNION ALL
  SELECT unnest(string_to_array(CAST($2 AS VARCHAR), chr(10))), NULL, true
), marked AS (
  SELECT call_id, array_sort(array_distinct(array_agg(lane) FILTER (WHERE lane IS NOT NULL))) AS lanes, bool_or(is_cited) AS is_cited
  FROM marks GROUP BY call_id
), moments AS (
  SELECT c.session_id, c.started_at, c.thread_id, c.position, c.call_id, m.lanes, m.is_cited
  FROM marked m RIGHT JOIN call_facts c ON c.call_id = m.call_id
  UNION ALL
  SELECT session_id, started_at, finding_id, NULL, NULL, [category], false FROM cases WHERE call_id IS NULL AND started_at IS NOT NULL
), placed AS (
  SELECT m.*,
         count(m.call_id) OVER (PARTITION BY m.session_id ORDER BY m.started_at, m.call_id IS NULL, m.thread_id, m.position
                                ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS place,
         (m.is_cited OR lead(m.is_cited) OVER in_order OR lag(m.is_cited) OVER in_order OR lag(m.is_cited, 2) OVER in_order)
           IS TRUE AS is_near_cited
  FROM (SELECT unnest(string_to_array(CAST($1 AS VARCHAR), chr(10))) AS session_id) s
  RIGHT SEMI JOIN moments m ON m.session_id = s.session_id
  WINDOW in_order AS (PARTITION BY m.session_id ORDER BY m.started_at, m.call_id IS NULL, m.thread_id, m.position)
)
SELECT p.session_id, greatest(p.place, 1) AS place, p.started_at, p.call_id, p.lanes, p.is_near_cited, c.tool, c.action,
       left(c.target, 300) AS target, c.outcome, c.cause, left(coalesce(c.person_said, c.error), 300) AS message
FROM placed p LEFT JOIN call_facts c ON c.call_id = p.call_id
WHERE p.is_cited IS NOT NULL OR p.is_near_cited
