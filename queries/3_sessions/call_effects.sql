-- purpose: Each call with what the audits ask of it. `may_write` is a command or tool that could have
--   changed files which it does not name.
WITH writes AS (
  SELECT call_id, bool_or(kind = 'tests') AS tests, bool_or(kind = 'source') AS source,
         bool_or(kind IN ('docs', 'configuration', 'secrets')) AS others
  FROM touches WHERE access = 'write' GROUP BY call_id
), lines AS (
  SELECT call_id, bool_or(NOT is_read_only AND checks IS NULL) AS does_more,
         bool_or(NOT is_read_only AND NOT regexp_like(line, '^(git|gh|mkdir) ') AND moves IS NULL) AS runs,
         bool_or(regexp_like(line, '^git (-C \S+ )?commit ')) AS commits
  FROM commands GROUP BY call_id
), ran AS (
  SELECT *, outcome = 'ok' OR coalesce(subcause = 'no_status', false) AS worked FROM call_facts
)
SELECT c.call_id, c.session_id, c.thread_id, c.agent, c.project, c.delegate_id, c.position, c.step, t.turn, t.place,
       c.started_at, c.tool, c.action, c.outcome, c.worked,
       coalesce(c.worked AND w.tests, false) AS wrote_tests, coalesce(c.worked AND w.source, false) AS wrote_source,
       coalesce(c.worked AND w.others, false) AS wrote_others, coalesce(c.worked AND l.commits, false) AS commits,
       c.action = 'shell' AND coalesce(l.runs, true) AS runs,
       c.action IN ('read', 'search', 'fetch') OR coalesce(s.is_read_only, false) AS only_reads,
       c.outcome NOT IN ('denied', 'cancelled')
         AND (c.action IN ('delegate', 'skill', 'other', 'wait') OR (c.action = 'shell' AND coalesce(l.does_more, true))) AS may_write
FROM ran c
JOIN turns t ON t.call_id = c.call_id
LEFT JOIN writes w ON w.call_id = c.call_id
LEFT JOIN lines l ON l.call_id = c.call_id
LEFT JOIN shell_calls s ON s.call_id = c.call_id
