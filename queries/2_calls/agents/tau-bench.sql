-- purpose: What tau-bench's results mean: a tool that fails says so first. Nothing refuses or times a call.
SELECT call_id, CASE WHEN is_error OR starts_with(text, 'Error') THEN 'error/other' ELSE 'ok' END AS verdict,
       true AS hides_denials, true AS hides_timeouts
FROM answers WHERE agent = 'tau-bench'
