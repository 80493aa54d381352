-- purpose: Each reading once. Two ingests that run together may both store it.
SELECT reading_id, min(source_path) AS source_path, max(ingest_version) AS ingest_version,
       max(read_at) AS read_at, max(damaged_lines) AS damaged_lines
FROM stored_readings
GROUP BY reading_id
