-- purpose: The files that each call read or wrote, as far as its arguments and redirections show. A
--   `file` inside the project is relative to it. Which are tests comes from `failstream.toml`.
WITH arguments AS (
  -- `cp` writes only its last argument.
  SELECT call_id, moves, unnest(CASE WHEN starts_with(line, 'cp ') THEN array_slice(words, -1, -1) ELSE array_slice(words, 2, -1) END) AS path
  FROM commands WHERE moves IS NOT NULL
), named AS (
  SELECT call_id, CASE WHEN action = 'read' THEN 'read' ELSE 'write' END AS access, unnest(paths) AS path
  FROM chosen_calls WHERE action IN ('read', 'edit')
  UNION ALL
  SELECT call_id, 'write', btrim(path, '"''')
  FROM (SELECT call_id, unnest(command['writes_to']) AS path
        FROM (SELECT call_id, unnest(shell_commands) AS command FROM chosen_calls WHERE action = 'shell'))
  UNION ALL
  -- Among scripts and patterns, a file is told by its dot.
  SELECT call_id, moves, path FROM arguments
  WHERE regexp_like(path, '^([\w~.@/][\w.@/-]*)?\.[a-zA-Z][\w-]*$') AND NOT regexp_like(path, '^[sy]/')
), moved AS (
  SELECT call_id, max(CASE WHEN regexp_like(words[2], '^"?[/~$]') THEN btrim(words[2], '"') END) AS folder
  FROM commands WHERE starts_with(line, 'cd ') GROUP BY call_id
), placed AS (
  SELECT n.call_id, n.access, c.session_id, c.thread_id, c.position, c.step, c.tool, c.action, c.outcome,
         CASE WHEN starts_with(c.project, 'benchmark:') THEN s.cwd ELSE replace(c.checkout, '\', '/') END || '/' AS root,
         replace(s.cwd, '\', '/') || '/' AS home,
         CASE WHEN regexp_like(n.path, '^([/\\~$]|[A-Za-z]:)') THEN replace(n.path, '\', '/')
              ELSE concat(replace(coalesce(m.folder, c.cwd, s.cwd), '\', '/') || '/', regexp_replace(n.path, '^\./', '')) END AS path
  FROM named n
  JOIN call_facts c ON c.call_id = n.call_id
  JOIN all_sessions s ON s.session_id = c.session_id
  LEFT JOIN moved m ON m.call_id = n.call_id
  WHERE NOT starts_with(n.path, '/dev/')
), related AS (
  SELECT DISTINCT call_id, access, session_id, thread_id, position, step, tool, action, outcome,
         regexp_replace(CASE WHEN starts_with(path, root) THEN substr(path, length(root) + 1)
                             WHEN starts_with(path, home) THEN substr(path, length(home) + 1) ELSE path END,
                        '^\.(claude/)?worktrees/[^/]+/', '') AS file
  FROM placed
)
SELECT *, CASE
  WHEN regexp_like(file, '(?i)(^|/)(\.env(\.[\w-]+)*|\.netrc|\.npmrc|\.pypirc|id_(rsa|ed25519|ecdsa)|(credentials|secrets?)(\.(json|ya?ml|toml))?|[^/]+\.(pem|key|p12))$|(^|/)\.(ssh|aws|gnupg)/')
       AND NOT regexp_like(file, '\.(example|sample|template)$') THEN 'secrets'
  WHEN regexp_like(file, '^(/private)?/(tmp|var/folders|var/tmp)/|^\$|(^|/)(tmp|scratch|scratchpad)/|/\.claude/(plans|projects)/|\.(log|tmp|bak|out|output)$') THEN 'scratch'
  WHEN regexp_like(file, '^([/~]|[A-Za-z]:|\.\./)') THEN 'outside'
  WHEN regexp_like(file, '${test_paths}') THEN 'tests'
  WHEN regexp_like(file, '(?i)\.(md|mdx|rst|txt|adoc|png|jpe?g|svg|gif|pdf)$|(^|/)(docs?/|(license|changelog|readme|notice)$)') THEN 'docs'
  WHEN regexp_like(file, '(?i)\.(json[5cl]?|ya?ml|toml|ini|cfg|conf|lock|xml|mod|sum|csproj|sln|props)$|(^|/)(\.[^/]+(/|$)|(dockerfile|makefile)$)') THEN 'configuration'
  ELSE 'source' END AS kind
FROM related
