-- purpose: The commands that ran and the tools that were called, in one form. `looks` marks one that only informs, and
--   `edits` one that changes the work itself.
WITH commands AS (
  SELECT * EXCLUDE (line), left(line, 300) AS line FROM command_history
  WHERE NOT is_nested AND outcome IN ('ok', 'error') AND project IS NOT NULL
    AND NOT regexp_like(line, '^(cd|export|source|\.|true|false|sleep|pwd|set|\[\[?)( |$)') AND (writes OR NOT starts_with(line, 'echo'))
)
SELECT call_id, session_id, thread_id, position, step, project, started_at, outcome, part, true AS is_command,
       split_part(line, ' ', 1) AS program, family, line, folder, setup, is_helper,
       is_read_only OR regexp_like(line, '^(\S+ ){1,3}(--help|-h|--version|help|version|status|list|ls|ps|logs?|info|show|describe|doctor)( |$)') AS looks,
       NOT is_helper AND regexp_like(line, '^(rtk )?(sed|perl|cat|echo|printf|tee|patch|apply_patch|git (stash|restore|reset|revert|apply|checkout( \S+)? --))( |$)') AS edits
FROM commands
UNION ALL
SELECT call_id, session_id, thread_id, position, step, project, started_at, outcome, 0 AS part, false AS is_command,
       tool AS program, tool AS family, left(line, 300) AS line, '' AS folder, '' AS setup, false AS is_helper, false AS looks, false AS edits
FROM tool_uses WHERE project IS NOT NULL
