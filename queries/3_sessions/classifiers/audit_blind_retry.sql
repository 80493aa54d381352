-- id: audit.blind_retry
-- version: 1
-- purpose: A command with an outside effect, such as a POST, a publish or a deploy, ended with an unknown
--   result, and was repeated with no look at anything between. PUT, DELETE, `git push` and requests with an
--   idempotency key are safe to repeat. A connection that was never made had no effect.
-- layer: observability
-- false alarms: A POST that only asks a question.
WITH effects AS (
  SELECT call_id, min(line) AS line FROM commands
  WHERE regexp_like(line, '^(curl|gh api) (.* )?(-X ?|--request |--method )(POST|PATCH) |^curl (.* )?(-d|--data\S*|--json|-F|--form) |^gh (pr|issue|release|gist) (create|comment|review) |^gh workflow run |^(npm|pnpm|yarn|bun|cargo|poetry|uv) publish |^twine upload |^(\S+ )?(run )?deploy[\w:.-]* ')
    AND NOT regexp_like(line, '(?i)idempotency-key|(-X ?|--request )(GET|PUT|DELETE) | -G |--dry-run|graphql')
  GROUP BY call_id
), threads AS (
  SELECT c.thread_id FROM effects e JOIN call_facts c ON c.call_id = e.call_id GROUP BY c.thread_id HAVING count(*) > 1
), steps AS (
  SELECT c.call_id, c.thread_id, c.position, c.step, e.line, t.turn,
         c.outcome IN ('timeout', 'interrupted') OR coalesce(c.outcome = 'error' AND (c.exit_code IN (124, 137, 143)
           OR (starts_with(e.line, 'curl ') AND c.exit_code IN (28, 52, 56))
           OR regexp_like(c.error, '(?i)timed out|ETIMEDOUT|ECONNRESET|connection reset|socket hang up|HTTP 50[24]|50[24] (bad )?gateway')), false) AS is_unknown
  FROM threads h
  JOIN call_facts c ON c.thread_id = h.thread_id
  JOIN turns t ON t.call_id = c.call_id
  LEFT JOIN effects e ON e.call_id = c.call_id
  -- Waiting and bookkeeping are no look.
  WHERE c.action <> 'note' AND c.outcome NOT IN ('denied', 'cancelled')
    AND NOT coalesce(regexp_like(c.command, '^sleep [\d.]+[smh]?$'), false)
), compared AS (
  SELECT call_id, line, lag(call_id) OVER thread AS finding_key,
         line = lag(line) OVER thread AND lag(is_unknown) OVER thread
           AND step > lag(step) OVER thread AND turn = lag(turn) OVER thread AS is_blind
  FROM steps
  WINDOW thread AS (PARTITION BY thread_id ORDER BY position)
)
SELECT f.finding_key, unnest([f.finding_key, f.call_id]) AS call_id, false AS is_waste,
       concat('`', left(btrim(f.line), 80), '` ended with an unknown result, and was repeated with no look between') AS summary
FROM (SELECT * FROM compared WHERE is_blind) f
LEFT ANTI JOIN commands look ON look.call_id = f.call_id AND look.line <> f.line AND regexp_like(look.line, '^(curl|gh|npm|kubectl) ')
