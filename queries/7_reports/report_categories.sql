-- purpose: Each category's rate, out of the calls or threads in which it could have been seen, and
--   its cost. A step that several findings of a category share is counted once. A step that outweighs all
--   the others together, and is over three times the next, is an outlier: it counts only as much as the next.
--   A cost that the logs give for under half of the steps is unknown.
WITH members AS (
  SELECT split_part(f.classifier, '.', 1) AS category, f.finding_id, f.call_id, f.is_waste, f.step_id,
         f.duration_ms, f.tokens, f.cost_steps, f.cost_seconds, f.cost_tokens, f.thread_id
  FROM finding_rows f
  WHERE NOT f.is_experimental
), observable AS (
  SELECT category, sum(observable) AS observable FROM observed_totals GROUP BY category
), counts AS (
  -- A recurring mistake's finding also lists the calls that corrected it.
  SELECT category, count(DISTINCT finding_id) AS findings, count(DISTINCT thread_id) AS threads,
         count(DISTINCT CASE WHEN is_waste OR category <> 'recurring' THEN call_id END) AS calls
  FROM members GROUP BY category
), items AS (
  SELECT category, 1 AS steps, max(duration_ms) AS duration_ms, max(tokens) AS tokens
  FROM members WHERE is_waste AND cost_steps IS NULL GROUP BY category, step_id
  UNION ALL
  SELECT category, max(cost_steps), max(cost_seconds) * 1000, max(cost_tokens)
  FROM members WHERE cost_steps IS NOT NULL GROUP BY category, finding_id
), amounts AS (
  SELECT category, sum(steps) AS steps,
         CASE WHEN 2 * count(duration_ms) >= count(*) THEN sum(duration_ms) END AS all_ms,
         CASE WHEN 2 * count(tokens) >= count(*) THEN sum(tokens) END AS all_tokens,
         max(duration_ms) AS most_ms, array_sort(array_agg(duration_ms), 'DESC', 'NULLS LAST')[2] AS next_ms,
         max(tokens) AS most_tokens, array_sort(array_agg(tokens), 'DESC', 'NULLS LAST')[2] AS next_tokens
  FROM items GROUP BY category
), costs AS (
  SELECT category, steps,
         (all_ms - CASE WHEN 2 * most_ms > all_ms AND most_ms > 3 * next_ms THEN most_ms - next_ms ELSE 0 END + 500) / 1000 AS seconds,
         all_tokens - CASE WHEN 2 * most_tokens > all_tokens AND most_tokens > 3 * next_tokens THEN most_tokens - next_tokens ELSE 0 END AS tokens
  FROM amounts
)
SELECT k.category, k.place, coalesce(n.findings, 0) AS findings,
       coalesce(CASE k.unit WHEN 'calls' THEN n.calls ELSE n.threads END, 0) AS affected,
       coalesce(o.observable, 0) AS observable, k.unit,
       c.steps AS cost_steps, c.seconds AS cost_seconds, c.tokens AS cost_tokens
FROM categories k
LEFT JOIN observable o ON o.category = k.observed_as
LEFT JOIN counts n ON n.category = k.category
LEFT JOIN costs c ON c.category = k.category
