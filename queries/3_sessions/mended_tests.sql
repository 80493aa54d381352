-- purpose: Each run of tests that failed, where the next of the same command passed in the same turn.
WITH runs AS (
  SELECT k.call_id, k.session_id, k.line, k.passed, k.tests_failed, t.turn, t.place,
         lead(k.call_id) OVER (
           PARTITION BY k.session_id, regexp_replace(k.line, ' (--deselect|--ignore|--?skip|--exclude|-k not|--testPathIgnorePatterns)\b.*', '')
           ORDER BY t.place) AS next_id
  FROM checks k JOIN turns t ON t.call_id = k.call_id
  WHERE k.runs_tests
)
SELECT f.call_id, f.next_id, f.session_id, f.place AS failed_at, p.place AS passed_at, f.line,
       length(p.line) > length(f.line) AS skips
FROM runs f JOIN runs p ON p.call_id = f.next_id
WHERE f.tests_failed AND p.passed AND p.turn = f.turn
