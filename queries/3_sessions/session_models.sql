-- purpose: The model that took most of each session's steps.
-- view: kept
SELECT session_id, model FROM requests WHERE model IS NOT NULL AND kind IS NULL
GROUP BY session_id, model
QUALIFY row_number() OVER (PARTITION BY session_id ORDER BY count(*) DESC, model) = 1
