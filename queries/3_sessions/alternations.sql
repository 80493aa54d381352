-- purpose: Stretches in which two calls take turns, each in a step of its own and with the result
--   it had before.
-- threshold: min_cycles = 3, times that the pair must occur
WITH compared AS (
  SELECT call_id, thread_id, position, label,
         coalesce(input_hash = lag(input_hash, 2) OVER thread
                  AND output_hash = lag(output_hash, 2) OVER thread
                  AND input_hash <> lag(input_hash) OVER thread
                  AND position = lag(position, 2) OVER thread + 2
                  AND step > lag(step, 2) OVER thread
                  AND messages = lag(messages, 2) OVER thread, false) AS repeats
  FROM attempts
  WINDOW thread AS (PARTITION BY thread_id ORDER BY position)
), stretches AS (
  SELECT thread_id, min(position) - 2 AS first_position, max(position) AS last_position
  FROM (SELECT *, position - CAST(row_number() OVER (PARTITION BY thread_id ORDER BY position) AS BIGINT) AS stretch
        FROM compared WHERE repeats)
  GROUP BY thread_id, stretch
  HAVING count(*) + 2 >= 2 * ${min_cycles}
)
SELECT c.call_id, c.thread_id, c.label, s.first_position, c.position - s.first_position AS turn
FROM stretches s
JOIN attempts c ON c.thread_id = s.thread_id AND c.position BETWEEN s.first_position AND s.last_position
