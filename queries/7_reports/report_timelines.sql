-- purpose: The six sessions whose findings wasted most steps, and three at least, with the places
--   of their cases and failed calls.
--   A place counts the session's calls, those of its delegates included.
WITH worst AS (
  SELECT session_id, count(DISTINCT step_id) AS wasted_steps FROM cases WHERE is_waste
  GROUP BY session_id HAVING count(DISTINCT step_id) >= 3 ORDER BY wasted_steps DESC, session_id LIMIT 6
), placed AS (
  SELECT c.session_id, c.project, c.call_id, c.started_at, w.wasted_steps,
         CAST(row_number() OVER (PARTITION BY c.session_id ORDER BY c.started_at, c.thread_id, c.position) AS BIGINT) AS place,
         count(*) OVER (PARTITION BY c.session_id) AS calls
  FROM worst w JOIN call_facts c ON c.session_id = w.session_id
), marks AS (
  SELECT 'failed call' AS lane, call_id FROM failures
  UNION SELECT category, call_id FROM cases
  UNION
  SELECT e.category, first_value(p.call_id ORDER BY p.place DESC)
  FROM cases e JOIN placed p ON p.session_id = e.session_id AND p.started_at <= e.started_at
  WHERE e.call_id IS NULL
  GROUP BY e.category, e.finding_id
)
SELECT p.session_id, p.project, p.calls, p.wasted_steps, m.lane, p.place
FROM placed p JOIN marks m ON m.call_id = p.call_id
