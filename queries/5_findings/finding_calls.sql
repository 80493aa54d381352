-- purpose: The calls of each finding. Those with `is_waste` make up its cost; the rest explain it.
-- view: public, inline
SELECT finding_id, call_id, bool_or(is_waste) AS is_waste
FROM finding_rows
WHERE call_id IS NOT NULL
GROUP BY finding_id, call_id
