-- purpose: What each call set out to do and how it went wrong, with no threshold, so that a change can be
--   measured on the sessions after it. A mark that holds a command ends in a space, and is matched by its start.
WITH parts AS (
  SELECT call_id, outcome, line, is_read_only, left(line, 120) || ' ' AS words FROM command_history
), marks (call_id, mark) AS (
  SELECT call_id, unnest([
           'action:' || action, 'tool:' || tool,
           CASE WHEN action IN ('read', 'skill', 'delegate') THEN 'target:' || target END,
           CASE WHEN action = 'search' THEN 'target:' || file END,
           CASE WHEN cause = 'missing_path' THEN 'missing:' || coalesce(file, path) || '/' END,
           CASE WHEN length(command) <= 400 THEN 'command:' || btrim(regexp_replace(command, ' 2>&1$', '')) END,
           CASE WHEN in_background THEN 'background' END])
  FROM call_facts
  UNION ALL
  SELECT call_id, unnest([
           'runs:' || words, CASE WHEN NOT is_read_only THEN 'changes:' || words END,
           CASE WHEN regexp_like(line, ' --?[\w-]+=\S*\*') THEN 'shape:zsh_glob' END,
           CASE WHEN regexp_like(line, ' [^-\s]\S*[*?]') THEN 'shape:zsh_no_match' END,
           CASE WHEN regexp_like(line, ' =\S') THEN 'shape:zsh_equals' END])
  FROM parts
  UNION ALL SELECT call_id, 'timeout:' || words FROM parts WHERE outcome = 'timeout'
  UNION ALL SELECT call_id, 'mistake:' || mistake FROM mistakes
  UNION ALL SELECT call_id, 'mistake:' || subject FROM known_faults
  UNION ALL SELECT call_id, 'mistake:cd' FROM stray_calls
  UNION ALL SELECT call_id, 'failed:' || left(line, 120) || ' ' FROM setbacks
  UNION ALL SELECT call_id, 'runs:' || left(line, 120) || ' ' FROM tool_uses
  UNION ALL SELECT call_id, unnest(['refused:' || boundary, CASE WHEN cause = 'guard' THEN 'refused:' || subcause END]) FROM boundaries
  UNION ALL SELECT call_id, 'family:' || family FROM failures
  UNION ALL SELECT next_id, 'route:' || effect FROM detours
  UNION ALL SELECT call_id, 'wrote_code' FROM writes WHERE kind IN ('source', 'tests')
  UNION ALL SELECT edit_id, 'unchecked' FROM unchecked_work
  UNION ALL SELECT call_id, 'wrote:' || actor FROM delegate_writes
  UNION ALL SELECT c.call_id, 'actor:' || a.actor FROM actors a JOIN call_facts c ON c.thread_id = a.thread_id
  UNION ALL SELECT call_id, 'large:' || subject FROM large_outputs
)
SELECT c.agent, c.project, c.call_id, c.session_id, s.started_at AS session_started_at, c.started_at,
       c.client_version, c.model, m.marks, p.nanos AS session_nanos, p.requests AS session_requests
FROM (SELECT call_id, array_sort(array_distinct(array_agg(mark))) AS marks FROM marks WHERE mark IS NOT NULL GROUP BY call_id) m
JOIN call_facts c ON c.call_id = m.call_id
JOIN all_sessions s ON s.session_id = c.session_id
LEFT JOIN priced_sessions p ON p.session_id = c.session_id
WHERE c.started_at IS NOT NULL AND c.outcome NOT IN ('unknown', 'cancelled', 'interrupted')
