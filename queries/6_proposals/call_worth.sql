-- purpose: Each call as evidence for a proposal, with what sparing its step is worth: 1 for the project's newest,
--   halving with age, and more for a timeout, by one for each minute lost. In millionths, since sums of floats depend
--   on their order. Projects are weighed against each other last, so that a new session changes only its own.
-- threshold: half_life_days = 30, age at which evidence counts half, measured from the newest call
-- view: inline
SELECT c.*,
       CAST(1000000
            * power(0.5, coalesce(CAST(newest.at AS BIGINT) - CAST(c.started_at AS BIGINT), 0)
                         / (86400e6 * greatest(${half_life_days}, 1)))
            * (1 + CASE WHEN c.outcome = 'timeout' THEN coalesce(c.cost_ms, 0) / 60000.0 ELSE 0 END)
            AS BIGINT) AS worth
FROM (SELECT coalesce(project, '') AS project, max(last_call_at) AS at FROM session_totals GROUP BY 1) newest
JOIN call_facts c ON coalesce(c.project, '') = newest.project
