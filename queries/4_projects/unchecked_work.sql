-- purpose: Work that ended unchecked, in a project that has checks.
-- threshold: min_sessions = 2, sessions in which a check must have passed, for a project to have checks
WITH projects AS (
  SELECT project FROM checks WHERE passed GROUP BY project HAVING count(DISTINCT session_id) >= ${min_sessions}
)
SELECT u.* FROM projects p JOIN unchecked_ends u ON u.project = p.project
