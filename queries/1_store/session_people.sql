-- purpose: Whose each session is, by its `person` tag. A log that two people ingested is still the work of one.
-- view: inline
SELECT session_id, min(lower(value)) AS person FROM all_tags WHERE lower(key) = 'person' AND value <> '' GROUP BY session_id
