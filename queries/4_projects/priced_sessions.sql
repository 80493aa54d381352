-- purpose: Each priced session that made a call, with its cost, that of its agent in the whole project, and the call at which its
--   context was fullest. That call stands for the session in a proposal's evidence.
WITH costs AS (
  SELECT session_id, agent, project, sum(nanos) AS nanos, sum(requests - unpriced_requests) AS requests,
         sum(sum(nanos)) OVER (PARTITION BY agent, project) AS project_nanos
  FROM session_costs WHERE nanos IS NOT NULL GROUP BY session_id, agent, project
), fullest AS (
  SELECT session_id, substr(max(lpad(CAST(coalesce(context_tokens, 0) AS VARCHAR), 20, '0') || call_id), 21) AS call_id
  FROM call_facts GROUP BY session_id
)
SELECT c.*, f.call_id FROM costs c JOIN fullest f ON f.session_id = c.session_id
