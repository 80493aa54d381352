-- purpose: The commands and tool calls that failed. Behind a pipe, a failure is told by its complaint, or by a signature
--   that the same program gives with a failing exit code, and hardly ever with a passing one.
--   Of a call's commands, those are blamed that the message names, or
--   else those that do real work. `sessions` counts the project's sessions in which the program failed.
WITH failing AS (
  SELECT i.*, y.signature, y.echoes, y.message,
         CASE WHEN i.is_helper THEN 0 ELSE 1 END + CASE WHEN array_has(y.echoes, i.program) THEN 2 ELSE 0 END AS blame
  FROM symptoms y JOIN invocations i ON i.call_id = y.call_id
  QUALIFY y.is_flagged OR y.complains OR (NOT y.has_passed AND y.signature <> ''
       AND 0 < sum(CASE WHEN y.is_flagged THEN 1 WHEN y.has_passed THEN -4 END) OVER (PARTITION BY i.project, i.program, y.signature))
), blamed AS (
  SELECT * FROM failing
  QUALIFY blame = max(blame) OVER (PARTITION BY call_id) AND (outcome = 'error' OR blame > 0)
)
SELECT b.* EXCLUDE (blame), n.sessions
FROM (SELECT project, program, count(DISTINCT session_id) AS sessions FROM blamed GROUP BY project, program) n
JOIN blamed b ON b.project = n.project AND b.program = n.program
