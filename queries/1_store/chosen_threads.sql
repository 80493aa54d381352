-- purpose: The stored threads, less those of a run that a better log also holds. `redacted_at` is when
--   the session was last read by the same reader with the same patterns, so the highest marks the newest.
WITH dated AS (
  SELECT t.*, r.ingest_version,
         max(r.read_at) OVER (PARTITION BY t.session_id, r.ingest_version, t.details['redaction']) AS redacted_at
  FROM readings r JOIN stored_threads t ON t.reading_id = r.reading_id
)
SELECT * FROM dated
QUALIFY log_rank = min(log_rank) OVER (PARTITION BY session_id)
    AND log_rank = min(log_rank) OVER (PARTITION BY coalesce(run_id, session_id))
    -- Version 1 gave these agents' rows other ids, which would count beside the new ones.
    AND NOT (ingest_version = 1 AND agent IN ('gemini', 'opencode', 'openhands')
             AND max(ingest_version) OVER (PARTITION BY session_id, delegate_id, log_rank) > 1)
