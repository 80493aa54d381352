-- purpose: Files and commands whose large outputs keep filling contexts that then run out. A file that the agent mostly reads in
--   part already needs no such advice.
-- threshold: min_sessions = 3, exhausted sessions that the output must have helped to fill
-- threshold: max_subjects = 2, files, and commands, that are named in one project
-- threshold: min_share = 0.25, share of a file's reads that must be large
WITH read_in_part AS (
  SELECT c.agent, c.project, c.target
  FROM large_outputs l RIGHT JOIN call_facts c ON l.call_id = c.call_id WHERE c.action = 'read' AND c.outcome = 'ok'
  GROUP BY c.agent, c.project, c.target HAVING count(l.call_id) < ${min_share} * count(*)
), repeated AS (
  SELECT agent, project, template, subject
  FROM filling_outputs f LEFT ANTI JOIN read_in_part p ON p.agent = f.agent AND p.project = f.project AND p.target = f.subject
  GROUP BY agent, project, template, subject
  HAVING count(DISTINCT session_id) >= ${min_sessions}
  QUALIFY row_number() OVER (PARTITION BY agent, project, template ORDER BY sum(output_bytes) DESC, subject) <= ${max_subjects}
)
SELECT l.template, l.subject, l.output_bytes AS amount, l.call_id
FROM repeated r
JOIN filling_outputs l ON l.agent = r.agent AND l.project = r.project AND l.template = r.template AND l.subject = r.subject
