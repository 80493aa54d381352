-- purpose: What each call reached, or was refused: a resource, and `read`, `write` or `execute`. Of a
--   refused command line, only the part that met the boundary counts, where that is known.
-- view: inline
WITH parts AS (
  SELECT p.* FROM commands p LEFT JOIN boundaries b ON b.call_id = p.call_id
  WHERE b.call_id IS NULL OR coalesce(starts_with(b.boundary, p.family), NOT p.is_read_only)
), named AS (
  SELECT call_id, line, checks, is_read_only, moves, CASE
    WHEN regexp_like(line, '^(npm|pnpm|yarn|bun|pip3?|uv|uv pip|poetry|cargo|go|gem|brew|apt|apt-get|dotnet|twine|docker|python[0-9.]* -m pip) (i|install|ci|add|get|sync|update|upgrade|view|info|search|restore|pull|mod (download|tidy)|publish|upload|push|yank|unpublish) ') THEN 'registries'
    WHEN starts_with(line, 'git ') THEN 'version_control'
    WHEN starts_with(line, 'gh ') THEN 'host:github.com'
    WHEN regexp_like(line, '^(curl|wget) ') THEN 'host:' || lower(regexp_match(line, 'https?://(?:[^/@\s]*@)?([\w.-]+)')[1])
    WHEN checks = 'test' THEN 'tests'
    WHEN NOT is_helper AND moves IS NULL AND NOT regexp_like(line, '^(mkdir|rmdir|chmod|ln|exit|env|kill|pkill|ps) ') THEN 'source'
    END AS resource
  FROM parts
), reached AS (
  SELECT call_id, resource, CASE
    WHEN resource IN ('tests', 'source') THEN 'execute'
    WHEN resource = 'registries' THEN CASE WHEN regexp_like(line, '^\S+ (publish|upload|push|yank|unpublish) ') THEN 'write' ELSE 'read' END
    WHEN resource = 'version_control' THEN
      CASE WHEN is_read_only OR regexp_like(line, '^git (fetch|rev-list|describe|cat-file|check-ignore|reflog|ls-remote|shortlog) |^git (branch|tag|remote|stash list|worktree list)( (-[alrv]+|--(show-current|list|all|contains|merged).*))* $')
           THEN 'read' ELSE 'write' END
    WHEN regexp_like(line, '(-X ?|--request |--method )(POST|PUT|PATCH|DELETE)|^curl (.* )?(-d|--data\S*|--json|-F|-T) |^gh \w+ (create|comment|edit|merge|close|review|delete|ready|run|upload) ') THEN 'write'
    ELSE 'read' END AS access
  FROM named WHERE resource IS NOT NULL
  UNION
  SELECT t.call_id, CASE t.kind WHEN 'docs' THEN 'source' WHEN 'scratch' THEN 'outside' ELSE t.kind END, t.access
  FROM touches t LEFT JOIN boundaries b ON b.call_id = t.call_id AND t.action = 'shell'
  WHERE b.call_id IS NULL OR coalesce(strpos(b.boundary, regexp_replace(t.file, '^.*/', '')) > 0, t.access = 'write')
  UNION
  SELECT call_id,
         CASE WHEN starts_with(tool, 'mcp__') THEN 'mcp:' || split_part(tool, '__', 2)
              WHEN action = 'search' THEN 'source'
              ELSE 'host:' || coalesce(lower(regexp_match(subject, '^https?://(?:[^/@\s]*@)?([\w.-]+)')[1]), 'web search') END,
         CASE WHEN starts_with(tool, 'mcp__') THEN 'execute' ELSE 'read' END
  FROM call_facts WHERE starts_with(tool, 'mcp__') OR action IN ('search', 'fetch')
)
SELECT * FROM reached
