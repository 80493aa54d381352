-- id: audit.stale_picture
-- version: 1
-- purpose: A project's file changed after the agent read it: the same read gave another text, or an edit
--   was rejected as stale. The session had neither written the file between, nor run anything that could.
-- layer: context
-- status: experimental
-- false alarms: A hook's formatter, a command in the background, or a delegate whose log is missing. The
--   client also calls a file modified when its text is the same.
WITH counted AS (
  SELECT call_id, place,
         sum(CASE WHEN may_write OR runs THEN 1 ELSE 0 END) OVER (PARTITION BY session_id ORDER BY place ROWS UNBOUNDED PRECEDING) AS chances
  FROM call_effects
), visits AS (
  SELECT t.call_id, t.session_id, t.thread_id, t.file, t.access, c.outcome, c.cause, c.input_hash, c.output_hash
  FROM touches t JOIN call_facts c ON c.call_id = t.call_id
  WHERE t.kind NOT IN ('scratch', 'outside') AND (t.access = 'write' OR t.action = 'read')
    AND (c.outcome = 'ok' OR c.cause = 'stale_file') AND c.subcause IS NULL AND NOT regexp_like(t.file, '(?i)redacted')
), changed AS (
  -- A window keeps state for each partition, so files that never differed are dropped first.
  SELECT DISTINCT session_id, file FROM visits GROUP BY session_id, file, input_hash
  HAVING min(output_hash) <> max(output_hash) OR bool_or(cause = 'stale_file')
), compared AS (
  SELECT v.call_id, v.file, lag(v.call_id) OVER same AS read_id,
         lag(v.access) OVER same = 'read' AND lag(v.thread_id) OVER same = v.thread_id
           AND lag(n.chances) OVER same = n.chances
           AND (v.cause = 'stale_file'
                OR (v.input_hash = lag(v.input_hash) OVER same AND v.output_hash <> lag(v.output_hash) OVER same)) AS is_stale
  FROM visits v JOIN changed r ON r.session_id = v.session_id AND r.file = v.file JOIN counted n ON n.call_id = v.call_id
  WINDOW same AS (PARTITION BY v.session_id, v.file ORDER BY n.place)
)
SELECT call_id || file AS finding_key, unnest([read_id, call_id]) AS call_id, false AS is_waste,
       concat('`', left(file, 80), '` changed after it was read, with no write by the session') AS summary
FROM compared
WHERE is_stale
