-- id: decay.success_rate
-- version: 1
-- purpose: A thread whose second half fails more than its first, beyond what chance and the mix of
--   tools explain: a Cochran-Mantel-Haenszel test with one stratum per tool. A step's calls of one
--   tool are one trial. Refusals, interrupts and cancelled calls are left out. A thread
--   needs `decay_tests.min_trials` trials.
-- threshold: min_z = 3.1, standard errors by which the late failures must exceed their expectation
-- threshold: min_rise = 0.15, rise of the failure rate, with the mix of tools held equal
-- order: matters
-- layer: context
-- false alarms: A task that turns from writing code to debugging it fails more, with no loss of skill.
WITH decayed AS (
  -- The half is the continuity correction, which matters at these small counts.
  SELECT * FROM decay_tests
  WHERE variance > 0
    AND round(excess - 0.5 - ${min_z} * sqrt(variance), 9) >= 0
    AND round(excess - ${min_rise} * weight, 9) >= 0
)
SELECT d.thread_id AS finding_key, c.call_id, c.step >= d.late_step AS is_waste,
       concat('Failures rose from ', d.failed - d.failed_late, ' of ', d.n - d.late, ' in the first half to ',
              d.failed_late, ' of ', d.late, ' in the second') AS summary
FROM decayed d JOIN call_facts c ON c.thread_id = d.thread_id AND c.outcome IN ('error', 'timeout')
