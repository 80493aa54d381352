-- purpose: The size at which compacting would have saved a project most, if the worst loss is less than the usual saving. A smaller
--   size loses more detail, so the largest is taken that saves nearly as much.
-- threshold: min_sessions = 3, sessions that must grow past the size
-- threshold: min_share = 0.03, share of the project's cost that it must usually save
-- threshold: near_best = 0.9, share of the best saving that a larger size must reach to be preferred
WITH sizes AS (
  SELECT s.agent, s.project, r.size, sum(r.nanos) AS nanos, sum(r.compactions) AS compactions
  FROM compaction_replays r JOIN priced_sessions s ON s.session_id = r.session_id
  GROUP BY s.agent, s.project, r.size
  HAVING count(*) >= ${min_sessions} AND sum(r.nanos) >= ${min_share} * min(s.project_nanos) AND sum(r.low_nanos + r.nanos) > 0
), best AS (
  SELECT * FROM (SELECT * FROM sizes QUALIFY nanos >= ${near_best} * max(nanos) OVER (PARTITION BY agent, project))
  QUALIFY row_number() OVER (PARTITION BY agent, project ORDER BY size DESC) = 1
)
SELECT 'compact_earlier' AS template, 'context' AS subject, CAST(b.size AS VARCHAR) AS fix, b.compactions AS amount, s.call_id,
       r.low_nanos, r.nanos AS usual_nanos, r.high_nanos
FROM best b
JOIN priced_sessions s ON s.agent = b.agent AND s.project = b.project
JOIN compaction_replays r ON r.session_id = s.session_id AND r.size = b.size
