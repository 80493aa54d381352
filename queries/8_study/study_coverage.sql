-- purpose: Each session's losses, by what explains them: a category, two at once (`a+b`), `the_five`,
--   `any` or `none`. A step is wasted if one of its calls failed, or a finding counts it as waste.
WITH failed AS (
  SELECT session_id, call_id, step_id, tokens FROM failures
), losses AS (
  SELECT session_id, 'call ' || call_id AS loss, 1 AS calls, 0 AS steps, 0 AS tokens FROM failed
  UNION ALL
  SELECT min(session_id), 'step ' || step_id, 0 AS calls, 1 AS steps, coalesce(max(tokens), 0)
  FROM (SELECT session_id, step_id, tokens FROM failed UNION ALL SELECT session_id, step_id, tokens FROM cases WHERE is_waste)
  GROUP BY step_id
), links AS (
  SELECT 'call ' || call_id AS loss, category FROM cases WHERE call_id IS NOT NULL
  UNION
  SELECT 'step ' || step_id, category FROM cases
), placed AS (
  SELECT l.loss, l.category, k.place, k.is_of_the_five FROM links l JOIN categories k ON k.category = l.category
), explanations AS (
  SELECT loss, category AS explained_by FROM placed
  UNION SELECT loss, 'the_five' FROM placed WHERE is_of_the_five
  UNION SELECT loss, 'any' FROM placed
  UNION SELECT l.loss, 'none' FROM losses l LEFT ANTI JOIN links k ON k.loss = l.loss
  UNION SELECT a.loss, a.category || '+' || b.category FROM placed a JOIN placed b ON a.loss = b.loss
        WHERE a.place < b.place OR (a.place = b.place AND a.category < b.category)
)
SELECT l.session_id, e.explained_by, sum(l.calls) AS calls, sum(l.steps) AS steps, sum(l.tokens) AS tokens
FROM losses l JOIN explanations e ON e.loss = l.loss
GROUP BY l.session_id, e.explained_by
