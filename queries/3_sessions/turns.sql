-- purpose: Each call's place among all calls of its session, and its turn: the number of times that a
--   person had spoken or interrupted. A delegate's calls fall in the turn of the main agent.
WITH timeline AS (
  SELECT session_id, call_id, thread_id, started_at AS at, ordinal, 0 AS is_prompt FROM call_facts
  UNION ALL
  SELECT session_id, NULL, thread_id, happened_at, ordinal, 1 FROM event_facts
  WHERE kind IN ('prompt', 'interrupt') AND NOT is_delegate
), counted AS (
  SELECT call_id, sum(is_prompt) OVER session AS turn, CAST(row_number() OVER session AS BIGINT) AS place
  FROM timeline
  WINDOW session AS (PARTITION BY session_id ORDER BY at, thread_id, ordinal, call_id ROWS UNBOUNDED PRECEDING)
)
SELECT * FROM counted WHERE call_id IS NOT NULL
