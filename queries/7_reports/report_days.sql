-- purpose: Each day's cases of each category, and as `other errors` its failed calls that no finding explains.
WITH dated AS (
  SELECT category, started_at, coalesce(call_id, finding_id) AS id FROM cases
  UNION ALL
  SELECT 'other errors', f.started_at, f.call_id
  FROM failures f LEFT ANTI JOIN cases e ON e.call_id = f.call_id
)
SELECT category, CAST(started_at AS DATE) AS day, count(DISTINCT id) AS cases
FROM dated
WHERE started_at IS NOT NULL
GROUP BY category, CAST(started_at AS DATE)
