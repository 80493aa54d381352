-- purpose: Each session with what the study groups it by. Runs of one `stratum` are compared:
--   they share an agent, a model and nearly a length.
-- threshold: min_reward = 1.0, reward from which a run counts as a success
-- threshold: length_ratio = 1.25, factor by which the steps of compared runs may differ
WITH sizes AS (
  SELECT session_id, count(DISTINCT step_id) AS steps FROM call_facts GROUP BY session_id
)
SELECT s.session_id, s.agent, s.project, m.model, s.task_id,
       NOT coalesce(s.resolved, s.reward >= ${min_reward}) AS failed,
       concat_ws(' ', s.agent, m.model,
                 CAST(floor(ln(coalesce(z.steps, 1)) / ln(greatest(${length_ratio}, 1.01))) AS BIGINT)) AS stratum
FROM sessions s
LEFT JOIN session_models m ON m.session_id = s.session_id
LEFT JOIN sizes z ON z.session_id = s.session_id
