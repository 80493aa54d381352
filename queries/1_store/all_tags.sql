-- purpose: The `--tag` labels of every stored session, whatever the filters: those of each ingest that read one of its files.
WITH tags AS (
  SELECT reading_id, unnest(map_keys(tags)) AS key, unnest(map_values(tags)) AS value
  FROM stored_readings
)
SELECT DISTINCT t.session_id, tags.key, tags.value
FROM tags JOIN stored_threads t ON t.reading_id = tags.reading_id
