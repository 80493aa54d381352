-- purpose: What the findings are about: calls, or with no `call_id` events. The calls that only
--   explain a finding, such as the one that corrected a mistake, are left out, as are audits.
WITH found AS (
  SELECT *, split_part(classifier, '.', 1) AS category FROM finding_rows
  WHERE NOT is_experimental AND NOT starts_with(classifier, 'audit.')
)
SELECT category, classifier, finding_id, session_id, thread_id, started_at, call_id, step_id, is_waste, tokens
FROM found
WHERE call_id IS NOT NULL AND (is_waste OR category IN ('denial', 'loop'))
UNION ALL
SELECT category, classifier, finding_id, min(session_id), min(thread_id), min(started_at), NULL AS call_id,
       finding_id AS step_id, max(cost_steps) IS NOT NULL, max(cost_tokens)
FROM found
GROUP BY category, classifier, finding_id
HAVING NOT bool_or(call_id IS NOT NULL AND (is_waste OR category IN ('denial', 'loop')))
