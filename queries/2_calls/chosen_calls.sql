-- purpose: Each call that passes the filters, once. Its input is left out, unless it is short enough for a
--   permission rule to be about it, or the tool is not one of the usual ones.
-- view: fixed joins
WITH copied AS (
  SELECT c.call_id, c.native_id, c.session_id, c.delegate_id, c.request_id, c.started_at, c.tool,
         c.action, c.command, c.paths[1] AS path, c.subject, c.input_hash, c.timeout_ms,
         c.in_background, c.cwd, c.permission_mode, c.client_version, c.reading_id, c.source_line,
         c.ordinal, c.details['sandbox'] AS sandbox, c.details['escalated'] = 'true' AS is_escalated,
         c.paths, c.shell_commands,
         CASE WHEN k.agent = 'claude-code' AND c.action <> 'edit' AND octet_length(c.input_head) < 500 THEN c.input_head END AS short_input,
         CASE WHEN c.action IN ('fetch', 'other') THEN c.input_head END AS tool_input,
         k.agent, k.project, k.checkout, k.source_path, k.thread_id, k.is_in_scope, k.preference
  FROM copies k
  JOIN stored_calls c ON k.reading_id = c.reading_id AND k.session_id = c.session_id
                     AND k.delegate_key = coalesce(c.delegate_id, '')
), winners AS (
  -- Ranking sorts whole rows, so it gets narrow ones, and only those that have a copy.
  SELECT c.call_id, c.preference, c.ordinal, count(*) > 1 AS has_twin
  FROM (SELECT call_id FROM stored_calls GROUP BY call_id HAVING count(*) > 1) r RIGHT SEMI JOIN copied c ON r.call_id = c.call_id
  GROUP BY c.call_id, c.preference, c.ordinal
  QUALIFY row_number() OVER (PARTITION BY c.call_id ORDER BY c.preference, c.ordinal) = 1
), chosen AS (
  SELECT c.* FROM winners w
  RIGHT ANTI JOIN copied c ON w.call_id = c.call_id AND (w.has_twin OR w.preference <> c.preference OR w.ordinal <> c.ordinal)
  UNION ALL
  -- Two ingests at once store one reading twice. Without such twins, the table is not read a second time.
  SELECT c.* FROM (SELECT call_id FROM winners WHERE has_twin) w RIGHT SEMI JOIN copied c ON w.call_id = c.call_id
  QUALIFY row_number() OVER (PARTITION BY c.call_id ORDER BY c.preference, c.ordinal) = 1
)
SELECT chosen.* EXCLUDE (preference, is_in_scope)
FROM scope CROSS JOIN chosen
WHERE is_in_scope
  AND (since IS NULL OR started_at >= since) AND (until IS NULL OR started_at < until)
