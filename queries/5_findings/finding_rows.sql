-- purpose: The classifiers' rows, each with its finding's id and its place in the logs.
-- view: kept
WITH classified AS (
  SELECT * EXCLUDE (session_id) FROM session_findings UNION ALL SELECT * FROM project_classified
)
SELECT 'f-' || left(md5(f.query_id || chr(10) || f.finding_key), 12) AS finding_id,
       f.query_id AS classifier, f.query_version AS classifier_version, f.query_layer AS layer,
       f.is_experimental, f.summary, c.call_id,
       c.call_id IS NOT NULL AND coalesce(f.is_waste, true) AS is_waste,
       f.cost_steps, f.cost_seconds, f.cost_tokens, c.step_id, c.cost_ms AS duration_ms, c.tokens,
       coalesce(e.session_id, c.session_id) AS session_id,
       coalesce(e.thread_id, c.thread_id) AS thread_id,
       coalesce(e.agent, c.agent) AS agent,
       coalesce(e.project, c.project) AS project,
       coalesce(e.happened_at, c.started_at) AS started_at,
       coalesce(e.source_path, c.source_path) AS source_path,
       coalesce(e.source_line, c.source_line) AS source_line
FROM classified f
LEFT JOIN call_facts c ON c.call_id = f.call_id
LEFT JOIN event_facts e ON e.event_id = f.event_id
WHERE c.call_id IS NOT NULL OR e.event_id IS NOT NULL
