-- purpose: The commands and tool calls that worked, as far as anything in the log tells.
-- view: fixed joins
WITH failed AS (
  SELECT call_id FROM setbacks
  UNION SELECT call_id FROM misuses
  UNION SELECT call_id FROM checks WHERE NOT passed
)
SELECT i.* FROM failed f RIGHT ANTI JOIN invocations i ON f.call_id = i.call_id WHERE i.outcome = 'ok'
