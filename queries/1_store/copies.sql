-- purpose: Ranks the places that a row may have been read from. Of its copies, the one with the
--   lowest `preference` counts: the earliest session's, then the newest reader's and patterns', the
--   fullest log's and the latest reading's. A copy starts when its original does, so the earlier end
--   breaks a tie. Compaction drops rows by the same order, in `crates/store/src/reclaim/places.rs`.
WITH places AS (
  SELECT reading_id, session_id, coalesce(delegate_id, '') AS delegate_key, max(redacted_at) AS redacted_at,
         bool_and(is_relayed) AS is_relayed, bool_or(delegate_id IS NOT NULL AND forked_from IS NOT NULL) AS is_fork
  FROM chosen_threads
  GROUP BY reading_id, session_id, coalesce(delegate_id, '')
)
SELECT p.reading_id, p.session_id, p.delegate_key, s.agent, s.project, s.checkout, r.source_path,
       p.session_id || '/' || p.delegate_key AS thread_id,
       shown.session_id IS NOT NULL AS is_in_scope,
       row_number() OVER (
         ORDER BY s.started_at, s.forked_from IS NOT NULL, s.ended_at, p.session_id,
                  r.ingest_version DESC, p.redacted_at DESC, p.is_fork, p.is_relayed, starts_with(r.source_path, '<'),
                  r.source_path, r.read_at DESC, p.delegate_key) AS preference
FROM places p
JOIN readings r ON r.reading_id = p.reading_id
JOIN all_sessions s ON s.session_id = p.session_id
LEFT JOIN sessions shown ON shown.session_id = p.session_id
