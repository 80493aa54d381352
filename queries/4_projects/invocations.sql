-- purpose: The commands that ran and the tools that were called, in one form. `looks` marks one that only informs, and
--   `edits` one that changes the work itself.
WITH typed AS (
  -- A commit is the same command whatever its message, but not with its hooks turned off after that.
  SELECT *, CASE WHEN starts_with(line, 'git commit ') THEN left(regexp_replace(line, '(?s)( -[a-z]*m) .*?( --no-verify| -n)?$', '\1\2'), 300)
                 ELSE left(line, 300) END AS whole
  FROM command_history
  WHERE NOT is_nested AND outcome IN ('ok', 'error') AND project IS NOT NULL
    AND NOT regexp_like(line, '^(cd|export|source|\.|true|false|sleep|pwd|set|\[\[?)( |$)') AND (writes OR NOT starts_with(line, 'echo'))
), commands AS (
  -- `env A=1 make` is `A=1 make`.
  SELECT * EXCLUDE (line, family, setup), coalesce(substr(whole, length(env_variables) + 5), whole) AS line,
         CASE WHEN env_variables IS NULL THEN family
              ELSE rtrim(regexp_match(substr(whole, length(env_variables) + 5) || ' ', '^[^ ]+ (?:[a-z][a-z0-9:_-]* )?')[1]) END AS family,
         coalesce(btrim(env_variables || setup, chr(10)), setup) AS setup
  FROM typed
)
SELECT call_id, session_id, thread_id, position, step, project, started_at, outcome, part, true AS is_command,
       split_part(line, ' ', 1) AS program, family, line, folder, setup, is_helper,
       is_read_only OR regexp_like(line, '^((\S+ ){1,3}(--help|-h|--version|help|version|status|(--)?list[a-z-]*|ls|ps|logs?|info|show|describe|doctor)'
                                         || '|ss|netstat|lsof|ps|pgrep|free|df|nproc|uptime|uname|whoami|printenv|env$|type|pg_isready)( |$)') AS looks,
       NOT is_helper AND regexp_like(line, '^(rtk )?(sed|perl|cat|echo|printf|tee|patch|apply_patch|git (stash|restore|reset|revert|apply|checkout( \S+)? --))( |$)') AS edits
FROM commands
UNION ALL
SELECT call_id, session_id, thread_id, position, step, project, started_at, outcome, 0 AS part, false AS is_command,
       tool AS program, tool AS family, left(line, 300) AS line, '' AS folder, '' AS setup, false AS is_helper, false AS looks, false AS edits
FROM tool_uses WHERE project IS NOT NULL
