-- purpose: What telemetry and hook payloads say of each call's prompt, even where a transcript of the
--   session counts in their place. In a headless run, a `user_` source may be a rule that matched.
WITH threads AS (
  SELECT session_id, min(agent) AS agent,
         bool_or(starts_with(details['entrypoint'], 'sdk') OR details['terminal'] = 'non-interactive') AS is_headless
  FROM stored_threads GROUP BY session_id
), decisions AS (
  SELECT t.agent, e.session_id, e.details['native_id'] AS native_id, coalesce(t.is_headless, false) AS is_headless,
         lower(e.details['decision']) AS decision, lower(e.details['decision_source']) AS source
  FROM stored_events e JOIN threads t ON t.session_id = e.session_id
  WHERE e.kind = 'approval'
), prompts AS (
  SELECT agent, session_id, native_id, CASE
    WHEN starts_with(source, 'user_') AND is_headless THEN NULL
    WHEN decision = 'auto_accept' OR NOT regexp_like(coalesce(source, 'user'), '^(user|prompt)') THEN
      CASE WHEN regexp_like(decision, 'accept|^approved') THEN 'none' END
    WHEN regexp_like(decision, '^(accept|approved|modify)') THEN 'approved' END AS prompt
  FROM decisions
)
-- A subagent of Codex logs under its own id.
SELECT c.call_id, min(p.prompt) AS prompt
FROM prompts p
JOIN chosen_calls c ON c.agent = p.agent AND c.native_id = p.native_id
WHERE p.session_id IN (c.session_id, c.delegate_id)
GROUP BY c.call_id
