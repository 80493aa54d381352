-- purpose: Files and commands whose large outputs keep filling contexts that then run out.
-- threshold: min_sessions = 3, exhausted sessions that the output must have helped to fill
-- threshold: max_subjects = 2, files, and commands, that are named in one project
WITH repeated AS (
  SELECT agent, project, template, subject FROM filling_outputs
  GROUP BY agent, project, template, subject
  HAVING count(DISTINCT session_id) >= ${min_sessions}
  QUALIFY row_number() OVER (PARTITION BY agent, project, template ORDER BY sum(output_bytes) DESC, subject) <= ${max_subjects}
)
SELECT l.template, l.subject, l.output_bytes AS amount, l.call_id
FROM repeated r
JOIN filling_outputs l ON l.agent = r.agent AND l.project = r.project AND l.template = r.template AND l.subject = r.subject
