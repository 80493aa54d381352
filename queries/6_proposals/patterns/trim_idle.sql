-- purpose: Projects that pay much for going on with a session after its cache has expired. A quarter of that is taken to be avoidable.
-- threshold: min_sessions = 3, sessions that must have such a miss
-- threshold: min_share = 0.05, share of the project's cost that the misses must make
SELECT 'idle_sessions' AS template, 'cache' AS subject, call_id, 0 AS low_nanos, nanos / 4 AS usual_nanos, nanos AS high_nanos
FROM (SELECT s.agent, s.project, s.call_id, s.project_nanos, c.nanos
      FROM session_causes c JOIN priced_sessions s ON s.session_id = c.session_id WHERE c.cause = 'cache_miss' AND c.part = 'idle')
QUALIFY count(*) OVER (PARTITION BY agent, project) >= ${min_sessions}
    AND sum(nanos) OVER (PARTITION BY agent, project) >= ${min_share} * project_nanos
