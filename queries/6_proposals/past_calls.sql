-- purpose: The calls that permission rules decide, with what a rule is matched against. A session
--   in another checkout is moved to its project's folder, where the settings are read. In Codex, a command
--   that the sandbox or the approval policy kept in counts as one that asked to leave, since the same
--   rule would let it out. A call that was refused or stopped is no sign of an approval. Where a log gives
--   neither the mode nor the approval, a call that ended within half a second cannot have waited for a person.
-- threshold: min_open_sessions = 3, sessions that must need an allow rule before it is proposed
-- threshold: min_unused_sessions = 10, sessions that a project needs before its unused rules are proposed for removal
-- view: inline
WITH ruled AS (
  SELECT c.*, m.call_id IS NOT NULL AS is_misuse, agent = 'codex' AND outcome = 'denied'
            AND (cause = 'sandbox' OR (cause = 'mode' AND is_escalated)) AS was_kept_in
  FROM (SELECT DISTINCT call_id FROM misuses) m RIGHT JOIN call_worth c ON c.call_id = m.call_id
  WHERE action <> 'ask' AND (agent NOT IN ('codex', 'gemini', 'opencode') OR (action = 'shell' AND command IS NOT NULL))
)
SELECT c.agent, coalesce(c.project, '') AS project, c.call_id, c.session_id, c.step_id, c.started_at,
       c.cost_ms AS duration_ms, c.output_tokens AS tokens, c.step_nanos, c.worth, c.prompt_worth, c.tool, c.target, c.command, c.outcome, c.cause, c.person_said,
       CASE WHEN c.outcome = 'denied' THEN left(c.error, 300) END AS error, c.source_path, c.source_line,
       c.path, c.subject, c.cwd, nullif(c.checkout, c.project) AS worktree, c.short_input AS input, c.sandbox, c.is_misuse,
       CASE WHEN c.was_kept_in THEN 'on-request' ELSE c.permission_mode END AS permission_mode,
       coalesce(c.is_escalated OR c.was_kept_in, false) AS is_escalated,
       coalesce(c.tool = 'exec' AND strpos(c.command, chr(10)) > 0, false) AS is_batch,
       CASE WHEN c.agent = 'codex' AND c.outcome IN ('denied', 'interrupted') THEN coalesce(c.prompt, 'none')
            WHEN c.agent <> 'codex' AND c.permission_mode IS NULL AND c.outcome IN ('ok', 'error')
                 AND c.duration_ms BETWEEN 1 AND 499 THEN coalesce(c.prompt, 'none')
            ELSE c.prompt END AS prompt
FROM ruled c
