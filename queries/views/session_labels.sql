-- purpose: Each benchmark run's task and outcome, as the latest reading that gave them.
WITH labelled AS (
  SELECT t.session_id, t.task_id, t.resolved, t.reward, t.exit_status, r.read_at, r.source_path
  FROM stored_threads t JOIN readings r ON r.reading_id = t.reading_id
  WHERE t.task_id IS NOT NULL OR t.resolved IS NOT NULL OR t.reward IS NOT NULL OR t.exit_status IS NOT NULL
)
SELECT session_id,
       first_value(task_id ORDER BY task_id IS NULL, read_at DESC, source_path) AS task_id,
       first_value(resolved ORDER BY resolved IS NULL, read_at DESC, source_path) AS resolved,
       first_value(reward ORDER BY reward IS NULL, read_at DESC, source_path) AS reward,
       first_value(exit_status ORDER BY exit_status IS NULL, read_at DESC, source_path) AS exit_status
FROM labelled
GROUP BY session_id
