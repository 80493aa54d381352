-- purpose: For each session and category, how many calls or threads could have shown it: the denominators of the rates.
-- view: kept
SELECT session_id, category, count(*) AS observable FROM observations GROUP BY session_id, category
