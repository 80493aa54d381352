-- purpose: Each command, path, host or tool that a call ran or was refused: what could be a boundary.
WITH parts AS (
  SELECT p.call_id, p.agent, p.project, p.outcome, p.is_read_only,
         -- `cat .env` is refused for its file, and `git push --force` may be for its flag.
         CASE WHEN p.is_helper THEN p.line ELSE p.family END AS boundary,
         CASE WHEN starts_with(p.line, p.family || ' -') THEN
           p.family || ' ' || split_part(substr(p.line, length(p.family) + 2), ' ', 1) END AS with_flag
  FROM command_history p
  WHERE p.family <> 'cd'
)
SELECT call_id, agent, project, outcome, 'command' AS form, boundary, with_flag, is_read_only FROM parts
UNION ALL
SELECT call_id, agent, project, outcome,
       CASE WHEN action IN ('read', 'edit', 'delegate', 'skill') AND target IS NOT NULL THEN action
            WHEN regexp_like(subject, '^https?://') THEN 'host' ELSE 'tool' END,
       CASE WHEN action IN ('read', 'edit', 'delegate', 'skill') AND target IS NOT NULL THEN target
            WHEN regexp_like(subject, '^https?://') THEN lower(regexp_replace(subject, '^https?://([^/@]*@)?([^/:?#]*).*', '\2'))
            ELSE tool END,
       NULL, false
FROM call_facts
WHERE action <> 'shell' AND outcome IN ('ok', 'error', 'timeout', 'denied')
