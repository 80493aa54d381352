-- purpose: Failed calls that might be one mistake made again, keyed by `kind`, `mistake` (the
--   normalized command or target) and `signature` (the normalized error, where the kind leaves it open).
-- view: kept
WITH failed_commands AS (
  SELECT c.call_id, p.family, p.line,
         -- Faults of the machine or the checkout, which no change to the code would mend.
         regexp_match(c.error, '(?m)(externally-managed-environment|sudo: a (?:terminal|password) is required|ModuleNotFoundError: No module named ''[\w.]+''|Cannot find module ''[\w@][\w@/-]*''$|Cannot connect to the Docker daemon|paths are ignored by one of your \.gitignore|has no upstream branch)')[1] AS setup_fault,
         coalesce(regexp_match(c.error, '(?im)^(.*(?:error|fatal|cannot|not found).*)')[1],
                  regexp_match(c.error, '^(?:Exit code \d+)?\s*(.*)')[1]) AS error_line,
         s.working_parts
  FROM (SELECT * FROM call_facts WHERE outcome = 'error' AND action = 'shell') c
  LEFT ANTI JOIN misuses m ON m.call_id = c.call_id
  JOIN shell_calls s ON s.call_id = c.call_id
  JOIN shell_parts p ON p.call_id = c.call_id AND NOT p.is_helper AND NOT p.is_nested
), keyed AS (
  SELECT call_id, kind, mistake, '' AS signature, message, culprit, family, line FROM misuses
  UNION ALL
  SELECT call_id, CASE WHEN setup_fault IS NULL THEN 'command' ELSE 'setup' END, family AS mistake,
         coalesce(setup_fault, left(regexp_replace(error_line, '\S*/\S*|[0-9]+', '#', 'g'), 100)),
         coalesce(setup_fault, error_line), NULL, family, line
  FROM failed_commands
  WHERE working_parts = 1
     OR (family = 'git add' AND starts_with(setup_fault, 'paths are ignored'))
     OR (family = 'git push' AND starts_with(setup_fault, 'has no upstream'))
  UNION ALL
  SELECT call_id,
         CASE WHEN cause = 'unknown_name' THEN action ELSE cause END, target, '',
         split_part(error, chr(10), 1), NULL AS culprit, NULL AS family, NULL AS line
  FROM call_facts
  WHERE outcome = 'error' AND target IS NOT NULL
    AND ((cause IN ('missing_path', 'too_large') AND action = 'read')
         OR (cause = 'unknown_name' AND action IN ('skill', 'delegate') AND subcause <> 'tool'))
  UNION ALL
  -- Brackets in a path keep the command from being parsed, so none of its words can be blamed.
  SELECT c.call_id, 'zsh_no_match' AS kind, 'zsh_no_match' AS mistake, '' AS signature, substr_index(c.error, chr(10), -1) AS message,
         NULL AS culprit, NULL AS family, NULL AS line
  FROM (SELECT call_id, error FROM call_facts WHERE outcome = 'error' AND action = 'shell' AND strpos(error, ': no matches found: ') > 0) c
  LEFT ANTI JOIN shell_calls s ON s.call_id = c.call_id
  UNION ALL
  SELECT call_id, 'tool', tool, left(regexp_replace(error, '\s+', ' ', 'g'), 160),
         regexp_replace(error, '\s+', ' ', 'g'), NULL AS culprit, NULL AS family, NULL AS line
  FROM call_facts
  WHERE outcome = 'error' AND action <> 'shell' AND (cause = 'invalid_input' OR subcause = 'tool')
)
SELECT k.*, c.agent, c.project, c.session_id, c.thread_id, c.position, c.step, c.started_at,
       md5(concat_ws(chr(10), c.agent, c.project, k.kind, k.mistake, k.signature)) AS mistake_id
FROM keyed k JOIN call_facts c ON c.call_id = k.call_id
WHERE c.project IS NOT NULL AND c.is_sealed IS NOT TRUE
