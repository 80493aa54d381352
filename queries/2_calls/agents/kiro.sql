-- purpose: What Kiro CLI's results mean. It shows no timeouts.
WITH labelled AS (
  SELECT call_id, is_error IS NULL AS hides_denials, text, CASE
    WHEN exit_code IS NOT NULL OR NOT coalesce(is_error, false) THEN NULL
    WHEN starts_with(text, 'Tool use was denied by the user') THEN 'denied/person'
    WHEN details['status'] = 'Cancelled' OR starts_with(text, 'Tool use was cancelled by the user') THEN 'interrupted'
    -- Another call of the same step was refused.
    WHEN regexp_like(text, '^Tool use was (approved, but did not execute|not executed)') THEN 'cancelled'
    WHEN starts_with(text, 'Tool use was rejected because the arguments supplied are forbidden') THEN 'denied/rule'
    WHEN starts_with(text, 'PreToolHook blocked the tool execution') THEN 'denied/hook' END AS verdict
  FROM answers WHERE agent = 'kiro'
)
SELECT call_id, verdict, hides_denials, true AS hides_timeouts, CASE WHEN verdict = 'denied/person' THEN 'refused' END AS prompt,
       CASE WHEN verdict = 'denied/person' THEN regexp_match(text, '(?s) Reason: (.+)')[1] END AS person_said
FROM labelled
