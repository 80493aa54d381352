-- purpose: Each tool call once, with its outcome.
-- view: public, inline
SELECT c.session_id, c.call_id, native_id, agent, project, delegate_id IS NOT NULL AS is_delegate,
       thread_id, position, step, request_id, started_at, duration_ms, tool, action, command, path,
       target, outcome, cause, coalesce(subcause, f.family) AS subcause, exit_code, error, person_said,
       input_hash, output_hash, output_bytes, cwd, permission_mode, client_version, source_path, source_line
FROM call_facts c LEFT JOIN error_families f ON f.call_id = c.call_id
