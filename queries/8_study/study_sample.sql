-- purpose: Cases to label, as many of each sort as the parameter says: found, failed but not found, and
--   neither. Their order does not show the sort. Categories of threads are labelled by session.
WITH units AS (
  SELECT DISTINCT s.category, s.session_id, CASE WHEN k.unit = 'calls' THEN s.call_id ELSE '' END AS call_id,
         k.unit = 'calls' AND s.outcome IN ('error', 'denied', 'timeout') AS is_failed
  FROM study_seen s JOIN categories k ON k.category = s.category
  WHERE k.category <> 'audit'
), found AS (
  SELECT DISTINCT c.category, c.session_id, CASE WHEN k.unit = 'calls' THEN c.call_id ELSE '' END AS call_id
  FROM cases c JOIN categories k ON k.category = c.category
), sorted AS (
  SELECT u.category, u.session_id, u.call_id, md5(concat_ws(' ', u.category, u.session_id, u.call_id)) AS lot,
         CASE WHEN f.category IS NOT NULL THEN 'found' WHEN u.is_failed THEN 'failed' ELSE 'neither' END AS sort
  FROM units u LEFT JOIN found f ON f.category = u.category AND f.session_id = u.session_id AND f.call_id = u.call_id
), drawn AS (
  SELECT *, count(*) OVER (PARTITION BY category, sort) AS population FROM sorted
  QUALIFY row_number() OVER (PARTITION BY category, sort ORDER BY lot) <= CAST(CAST($1 AS VARCHAR) AS BIGINT)
)
SELECT d.category, CAST(NULL AS VARCHAR) AS label, c.tool, c.target, c.outcome, left(c.error, 300) AS error,
       c.source_path, c.source_line, d.session_id, c.call_id,
       round(CAST(d.population AS DOUBLE) / count(*) OVER (PARTITION BY d.category, d.sort), 2) AS weight
FROM drawn d LEFT JOIN call_facts c ON c.call_id = d.call_id
ORDER BY d.category, md5(d.lot)
