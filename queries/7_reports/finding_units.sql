-- purpose: The calls or threads that each finding counts for in its category's rate, as in `report_categories`, with the number
--   of those in which the category could have been seen.
SELECT DISTINCT f.finding_id, k.unit, CASE k.unit WHEN 'calls' THEN f.call_id ELSE f.thread_id END AS unit_id,
       coalesce(o.observable, 0) AS observable
FROM finding_rows f
JOIN categories k ON k.category = split_part(f.classifier, '.', 1)
LEFT JOIN (SELECT category, sum(observable) AS observable FROM observed_totals GROUP BY category) o ON o.category = k.observed_as
WHERE k.unit = 'threads' OR (f.call_id IS NOT NULL AND (f.is_waste OR k.category <> 'recurring'))
