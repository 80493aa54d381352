-- purpose: One row per finding. Its session, time and source are those of its first call or its event.
-- view: public, kept
WITH wasted_steps AS (
  SELECT finding_id, max(duration_ms) AS duration_ms, max(tokens) AS tokens
  FROM finding_rows WHERE is_waste GROUP BY finding_id, step_id
), costs AS (
  SELECT finding_id, count(*) AS steps, (sum(duration_ms) + 500) / 1000 AS seconds, sum(tokens) AS tokens
  FROM wasted_steps GROUP BY finding_id
), sizes AS (
  SELECT finding_id, count(DISTINCT call_id) AS calls, count(DISTINCT session_id) AS sessions
  FROM finding_rows GROUP BY finding_id
), firsts AS (
  SELECT * FROM finding_rows
  QUALIFY row_number() OVER (PARTITION BY finding_id ORDER BY started_at, source_path, source_line, summary) = 1
)
SELECT f.finding_id, split_part(f.classifier, '.', 1) AS category, f.classifier, f.classifier_version,
       f.session_id, f.agent, f.project, f.started_at, f.summary, s.sessions, s.calls,
       coalesce(f.cost_steps, c.steps) AS cost_steps,
       coalesce(f.cost_seconds, c.seconds) AS cost_seconds,
       coalesce(f.cost_tokens, c.tokens) AS cost_tokens,
       f.source_path, f.source_line, f.layer, f.is_experimental
FROM firsts f
JOIN sizes s ON s.finding_id = f.finding_id
LEFT JOIN costs c ON c.finding_id = f.finding_id
