-- purpose: Each call as evidence for a proposal, with what sparing it is worth in millionths of a dollar. `worth` is for its step: the
--   request's cost and the wait for it, and the time lost to a timeout. `prompt_worth` is for a person's approval. Both are cut by
--   `recency`, which is 1 for the project's newest call. Projects are weighed against each other last, so that a new session changes only its own.
-- threshold: half_life_days = 30, age at which evidence counts half, measured from the newest call
-- threshold: usd_per_hour = 20.0, worth of an hour that a person waits
-- threshold: usd_per_prompt = 0.05, worth of an approval that a person is spared
-- threshold: usd_per_step = 0.05, cost of a step whose model has no price
-- threshold: seconds_per_step = 10, wait for the model in one step
-- threshold: share_per_person = 0.5, share of its worth that a proposal gains for each further person who met the problem
-- view: inline
SELECT *, CAST(1e6 * recency * ${usd_per_prompt} AS BIGINT) AS prompt_worth,
       TRY_CAST(1e6 * recency * (coalesce(step_nanos / 1e9, ${usd_per_step}) + ${usd_per_hour} / 3600
                  * (${seconds_per_step} + CASE WHEN outcome = 'timeout' THEN coalesce(cost_ms, 0) / 1000.0 ELSE 0 END)) AS BIGINT) AS worth
FROM (SELECT c.*, power(0.5, coalesce(CAST(newest.at AS BIGINT) - CAST(c.started_at AS BIGINT), 0)
                             / (86400e6 * greatest(${half_life_days}, 1))) AS recency
      FROM (SELECT coalesce(project, '') AS project, max(last_call_at) AS at FROM session_totals GROUP BY 1) newest
      JOIN call_facts c ON coalesce(c.project, '') = newest.project WHERE c.is_sealed IS NOT TRUE)
