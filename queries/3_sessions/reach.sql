-- purpose: How many calls of each actor of a session reached a resource to `read`, `write` or `execute`. A refused
--   call has rows of its own, with the `part` or `file` of it that would have reached the resource, and whether that
--   `is_likely` to be what was refused.
-- view: kept
WITH named AS (
  SELECT call_id, family, line, checks, is_read_only, moves, CASE
    WHEN regexp_like(line, '^(npm|pnpm|yarn|bun|pip3?|uv|uv pip|poetry|cargo|go|gem|brew|apt|apt-get|dotnet|twine|docker|python[0-9.]* -m pip) (i|install|ci|add|get|sync|update|upgrade|view|info|search|restore|pull|mod (download|tidy)|publish|upload|push|yank|unpublish) ') THEN 'registries'
    WHEN starts_with(line, 'git ') THEN 'version_control'
    WHEN starts_with(line, 'gh ') THEN 'host:github.com'
    WHEN regexp_like(line, '^(curl|wget) ') THEN 'host:' || lower(regexp_match(line, 'https?://(?:[^/@\s]*@)?([\w.-]+)')[1])
    WHEN checks = 'test' THEN 'tests'
    WHEN NOT is_helper AND moves IS NULL AND NOT regexp_like(line, '^(mkdir|rmdir|chmod|ln|exit|env|kill|pkill|ps) ') THEN 'source'
    END AS resource
  FROM commands
), reached AS (
  SELECT call_id, resource, CASE
    WHEN resource IN ('tests', 'source') THEN 'execute'
    WHEN resource = 'registries' THEN CASE WHEN regexp_like(line, '^\S+ (publish|upload|push|yank|unpublish) ') THEN 'write' ELSE 'read' END
    WHEN resource = 'version_control' THEN
      CASE WHEN is_read_only OR regexp_like(line, '^git (fetch|rev-list|describe|cat-file|check-ignore|reflog|ls-remote|shortlog) |^git (branch|tag|remote|stash list|worktree list)( (-[alrv]+|--(show-current|list|all|contains|merged).*))* $')
           THEN 'read' ELSE 'write' END
    WHEN regexp_like(line, '(-X ?|--request |--method )(POST|PUT|PATCH|DELETE)|^curl (.* )?(-d|--data\S*|--json|-F|-T) |^gh \w+ (create|comment|edit|merge|close|review|delete|ready|run|upload) ') THEN 'write'
    ELSE 'read' END AS access,
    family AS part, NULL AS file, NOT is_read_only AS is_likely
  FROM named WHERE resource IS NOT NULL
  UNION ALL
  SELECT t.call_id, CASE t.kind WHEN 'docs' THEN 'source' WHEN 'scratch' THEN 'outside' ELSE t.kind END, t.access,
         NULL, CASE WHEN t.action = 'shell' THEN t.file END, t.action <> 'shell' OR t.access = 'write'
  FROM touches t
  UNION ALL
  SELECT call_id,
         CASE WHEN starts_with(tool, 'mcp__') THEN 'mcp:' || split_part(tool, '__', 2)
              WHEN action = 'search' THEN 'source'
              ELSE 'host:' || coalesce(lower(regexp_match(subject, '^https?://(?:[^/@\s]*@)?([\w.-]+)')[1]), 'web search') END,
         CASE WHEN starts_with(tool, 'mcp__') THEN 'execute' ELSE 'read' END, NULL AS part, NULL AS file, true
  FROM call_facts WHERE starts_with(tool, 'mcp__') OR action IN ('search', 'fetch')
), placed AS (
  SELECT c.call_id, c.session_id, c.agent, c.project, c.thread_id, r.resource, r.access, f.call_id AS refused_id,
         CASE WHEN f.call_id IS NOT NULL THEN r.part END AS part, CASE WHEN f.call_id IS NOT NULL THEN r.file END AS file,
         f.call_id IS NOT NULL AND r.is_likely AS is_likely
  FROM reached r JOIN call_facts c ON c.call_id = r.call_id LEFT JOIN refusals f ON f.call_id = r.call_id
  WHERE c.project IS NOT NULL AND (c.outcome IN ('ok', 'error', 'timeout') OR c.subcause = 'no_status' OR f.call_id IS NOT NULL)
)
SELECT p.session_id, agent, project, coalesce(a.actor, 'main') AS actor, resource, access, refused_id, part, file, is_likely,
       count(DISTINCT call_id) AS calls
FROM placed p LEFT JOIN actors a ON a.thread_id = p.thread_id
GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
