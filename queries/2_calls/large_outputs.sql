-- purpose: Calls with a large output, and the file, command or tool that gave it.
-- threshold: min_bytes = 30000, size from which one output is large
-- view: kept
SELECT c.call_id, c.session_id, c.agent, c.project, c.output_bytes,
       CASE WHEN c.action = 'read' THEN 'large_file' ELSE 'large_output' END AS template,
       CASE WHEN c.action = 'read' THEN c.target WHEN c.action = 'shell' THEN s.family ELSE c.tool END AS subject
FROM call_facts c LEFT JOIN shell_calls s ON s.call_id = c.call_id
WHERE c.output_bytes >= ${min_bytes} AND c.action IN ('read', 'shell', 'other')
