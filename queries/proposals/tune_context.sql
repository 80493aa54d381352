-- purpose: Files and commands whose large outputs keep filling contexts that then run out.
-- threshold: min_sessions = 3, exhausted sessions that the output must have helped to fill
-- threshold: min_bytes = 30000, size from which one output is large
WITH large AS (
  SELECT DISTINCT c.call_id, c.session_id, c.agent, c.project, c.output_bytes,
         CASE WHEN c.action = 'read' THEN 'large_file' ELSE 'large_output' END AS template,
         CASE WHEN c.action = 'read' THEN c.target WHEN c.action = 'shell' THEN s.family ELSE c.tool END AS subject
  FROM context_fill f
  JOIN call_facts c ON c.call_id = f.call_id
  LEFT JOIN shell_calls s ON s.call_id = c.call_id
  WHERE f.kind <> 'near_window' AND f.output_bytes >= ${min_bytes}
    AND c.action IN ('read', 'shell', 'other')
), repeated AS (
  SELECT agent, project, template, subject FROM large
  GROUP BY agent, project, template, subject
  HAVING count(DISTINCT session_id) >= ${min_sessions}
)
SELECT l.template, l.subject, l.output_bytes AS amount, l.call_id
FROM repeated r
JOIN large l ON l.agent = r.agent AND l.project = r.project AND l.template = r.template AND l.subject = r.subject
