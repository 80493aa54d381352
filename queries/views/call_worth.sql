-- purpose: What sparing a call's step is worth: 1 for the newest, halving with age, and more for a
--   timeout, by one for each minute lost. In millionths, since sums of floats depend on their order.
-- threshold: half_life_days = 30, age at which evidence counts half, measured from the newest call
-- view: inline
SELECT c.*,
       CAST(1000000
            * power(0.5, coalesce(CAST(newest.at AS BIGINT) - CAST(c.started_at AS BIGINT), 0)
                         / (86400e6 * greatest(${half_life_days}, 1)))
            * (1 + CASE WHEN c.outcome = 'timeout' THEN least(coalesce(c.duration_ms, 0), 600000) / 60000.0 ELSE 0 END)
            AS BIGINT) AS worth
FROM (SELECT max(started_at) AS at FROM call_costs) newest CROSS JOIN call_costs c
