-- purpose: The stored threads, less those of a run that a better log also holds.
SELECT * FROM stored_threads
QUALIFY log_rank = min(log_rank) OVER (PARTITION BY session_id)
    AND log_rank = min(log_rank) OVER (PARTITION BY coalesce(run_id, session_id))
