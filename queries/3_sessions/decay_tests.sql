-- purpose: For each thread that is long enough, the sums of a Cochran-Mantel-Haenszel test of its
--   second half against its first, with one stratum per tool. A step's calls of one tool are one trial.
-- threshold: min_trials = 30, trials that a thread needs
WITH trials AS (
  SELECT session_id, thread_id, step, tool, max(CASE WHEN outcome = 'ok' THEN 0 ELSE 1 END) AS failed
  FROM call_facts
  WHERE outcome IN ('ok', 'error', 'timeout') AND shows_success
  GROUP BY session_id, thread_id, step, tool
), halves AS (
  SELECT *, CASE WHEN 2 * (rank() OVER (PARTITION BY thread_id ORDER BY step) - 1)
                      >= count(*) OVER (PARTITION BY thread_id) THEN 1 ELSE 0 END AS is_late
  FROM trials
), strata AS (
  SELECT session_id, thread_id, count(*) AS n, sum(is_late) AS late, sum(failed) AS failed,
         sum(failed * is_late) AS failed_late, min(CASE WHEN is_late = 1 THEN step END) AS late_step
  FROM halves
  GROUP BY session_id, thread_id, tool
)
SELECT session_id, thread_id, sum(n) AS n, sum(late) AS late, sum(failed) AS failed, sum(failed_late) AS failed_late,
       min(late_step) AS late_step,
       sum(failed_late - CAST(failed AS DOUBLE) * late / n) AS excess,
       sum(CAST(late AS DOUBLE) * (n - late) / n) AS weight,
       sum(CAST(late AS DOUBLE) * (n - late) * failed * (n - failed) / (n * n * greatest(n - 1, 1))) AS variance
FROM strata
GROUP BY session_id, thread_id
HAVING sum(n) >= ${min_trials}
