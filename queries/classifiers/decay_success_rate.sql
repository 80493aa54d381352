-- id: decay.success_rate
-- version: 1
-- purpose: A thread whose second half fails more than its first, beyond what chance and the mix of
--   tools explain: a Cochran-Mantel-Haenszel test with one stratum per tool. A step's calls of one
--   tool are one trial. Refusals, interrupts and cancelled calls are left out.
-- threshold: min_trials = 30, trials that a thread needs
-- threshold: min_z = 3.1, standard errors by which the late failures must exceed their expectation
-- threshold: min_rise = 0.15, rise of the failure rate, with the mix of tools held equal
-- false alarms: A task that turns from writing code to debugging it fails more, with no loss of skill.
WITH trials AS (
  SELECT thread_id, step, tool, max(CASE WHEN outcome = 'ok' THEN 0 ELSE 1 END) AS failed
  FROM call_facts
  WHERE outcome IN ('ok', 'error', 'timeout')
  GROUP BY thread_id, step, tool
), halves AS (
  SELECT *, CASE WHEN 2 * (rank() OVER (PARTITION BY thread_id ORDER BY step) - 1)
                      >= count(*) OVER (PARTITION BY thread_id) THEN 1 ELSE 0 END AS is_late
  FROM trials
), strata AS (
  SELECT thread_id, count(*) AS n, sum(is_late) AS late, sum(failed) AS failed,
         sum(failed * is_late) AS failed_late, min(CASE WHEN is_late = 1 THEN step END) AS late_step
  FROM halves
  GROUP BY thread_id, tool
), tested AS (
  SELECT thread_id, sum(n) AS n, sum(late) AS late, sum(failed) AS failed, sum(failed_late) AS failed_late,
         min(late_step) AS late_step,
         sum(failed_late - CAST(failed AS DOUBLE) * late / n) AS excess,
         sum(CAST(late AS DOUBLE) * (n - late) / n) AS weight,
         sum(CAST(late AS DOUBLE) * (n - late) * failed * (n - failed) / (n * n * greatest(n - 1, 1))) AS variance
  FROM strata
  GROUP BY thread_id
), decayed AS (
  -- The half is the continuity correction, which matters at these small counts.
  SELECT * FROM tested
  WHERE n >= ${min_trials} AND variance > 0
    AND round(excess - 0.5 - ${min_z} * sqrt(variance), 9) >= 0
    AND round(excess - ${min_rise} * weight, 9) >= 0
)
SELECT d.thread_id AS finding_key, c.call_id, c.step >= d.late_step AS is_waste,
       concat('Failures rose from ', d.failed - d.failed_late, ' of ', d.n - d.late, ' in the first half to ',
              d.failed_late, ' of ', d.late, ' in the second') AS summary
FROM decayed d JOIN call_facts c ON c.thread_id = d.thread_id AND c.outcome IN ('error', 'timeout')
