-- purpose: The files and folders that calls opened, searched or missed. `stem` is the name in lower case, without its extension.
SELECT *, CASE WHEN strpos(path, '/') > 0 THEN left(path, -length(substr_index(path, '/', -1)) - 1) ELSE '' END AS folder,
       regexp_replace(lower(substr_index(path, '/', -1)), '\.\w+$', '') AS stem
FROM (SELECT call_id, session_id, thread_id, position, project, started_at, action, outcome = 'ok' AS is_found,
             rtrim(coalesce(file, path), '/') AS path
      FROM call_facts
      WHERE action IN ('read', 'edit', 'search') AND path IS NOT NULL AND project IS NOT NULL
        AND (outcome = 'ok' OR (cause = 'missing_path' AND action <> 'edit')))
