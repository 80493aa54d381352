-- purpose: Each category's rate, out of the calls or threads in which it could have been seen, and
--   its cost. A step that several findings of a category share is counted once.
WITH members AS (
  SELECT split_part(f.classifier, '.', 1) AS category, f.finding_id, f.call_id, f.is_waste, f.step_id,
         f.duration_ms, f.tokens, f.cost_steps, f.cost_seconds, f.cost_tokens, f.thread_id
  FROM finding_rows f
), observable (category, place, unit, observable) AS (
  SELECT 'denial' AS category, 1 AS place, 'calls' AS unit, count(*) FROM call_facts WHERE shows_denials
  UNION ALL
  SELECT 'loop', 2, 'calls', count(*) FROM attempts
  UNION ALL
  SELECT 'timeout', 3, 'calls', count(*) FROM call_facts
  WHERE outcome = 'timeout' OR (shows_timeouts AND outcome IN ('ok', 'error', 'unknown'))
  UNION ALL
  SELECT 'decay', 4, 'threads', count(*) FROM decay_tests
  UNION ALL
  SELECT 'context', 5, 'threads', count(DISTINCT thread_id)
  FROM (SELECT thread_id FROM requests WHERE context_tokens IS NOT NULL UNION ALL SELECT thread_id FROM context_peaks)
  UNION ALL
  SELECT 'recurring', 6, 'calls', count(*) FROM call_facts
  WHERE project IS NOT NULL AND (outcome <> 'unknown' OR subcause = 'no_status')
  UNION ALL
  SELECT category, 7, 'calls', calls
  FROM (SELECT DISTINCT category FROM members) CROSS JOIN report_totals
  WHERE category NOT IN ('denial', 'loop', 'timeout', 'decay', 'context', 'recurring')
), counts AS (
  -- A recurring mistake's finding also lists the calls that corrected it.
  SELECT category, count(DISTINCT finding_id) AS findings, count(DISTINCT thread_id) AS threads,
         count(DISTINCT CASE WHEN is_waste OR category <> 'recurring' THEN call_id END) AS calls
  FROM members GROUP BY category
), costs AS (
  SELECT category, sum(steps) AS steps, (sum(duration_ms) + 500) / 1000 AS seconds, sum(tokens) AS tokens
  FROM (SELECT category, 1 AS steps, max(duration_ms) AS duration_ms, max(tokens) AS tokens
        FROM members WHERE is_waste AND cost_steps IS NULL GROUP BY category, step_id
        UNION ALL
        SELECT category, max(cost_steps), max(cost_seconds) * 1000, max(cost_tokens)
        FROM members WHERE cost_steps IS NOT NULL GROUP BY category, finding_id)
  GROUP BY category
)
SELECT o.category, o.place, coalesce(n.findings, 0) AS findings,
       coalesce(CASE o.unit WHEN 'calls' THEN n.calls ELSE n.threads END, 0) AS affected, o.observable, o.unit,
       c.steps AS cost_steps, c.seconds AS cost_seconds, c.tokens AS cost_tokens
FROM observable o
LEFT JOIN counts n ON n.category = o.category
LEFT JOIN costs c ON c.category = o.category
