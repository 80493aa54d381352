-- purpose: What is sent with every request. Claude Code 2.1.358 spends 13,298 characters on three tools that few projects use; they are
--   priced at five, four and three characters to a token, in the sessions of that version or a later one. `long_instructions` is the price
--   of a thousand tokens in every session, since only the files on this machine can tell how long the instructions are. Likewise
--   `unused_skills` is the price of a thousand characters.
-- threshold: min_sessions = 5, sessions that must have paid for it
WITH rates AS (
  SELECT s.agent, s.project, s.session_id, s.call_id, r.nanos,
         s.agent = 'claude-code' AND TRY_CAST(regexp_match(t.client_version, '^(\d+)\.(\d+)\.(\d+)') AS BIGINT[]) >= [2, 1, 358] AS has_tools
  FROM priced_sessions s
  JOIN (SELECT session_id, sum(preamble_nanos) AS nanos FROM context_sizes GROUP BY session_id) r ON r.session_id = s.session_id
  JOIN session_totals t ON t.session_id = s.session_id
), savings AS (
  SELECT r.agent, r.project, 'unused_tools' AS template, 'Workflow ScheduleWakeup ReportFindings' AS subject, NULL AS fix, r.call_id,
         r.nanos * 13298 / 5000 AS low_nanos, r.nanos * 13298 / 4000 AS usual_nanos, r.nanos * 13298 / 3000 AS high_nanos
  FROM rates r LEFT ANTI JOIN (SELECT DISTINCT project FROM call_facts WHERE tool IN ('Workflow', 'ScheduleWakeup', 'ReportFindings')) u
    ON u.project = r.project
  WHERE r.has_tools
  UNION ALL
  SELECT agent, project, 'long_instructions', 'instructions', NULL, call_id, 0, nanos / 2, nanos FROM rates
  UNION ALL
  SELECT agent, project, 'unused_skills', 'skills', u.skills, call_id, nanos / 5, nanos / 4, nanos / 3
  FROM rates r JOIN unused_skills u ON u.session_id = r.session_id
)
SELECT * EXCLUDE (agent, project) FROM savings QUALIFY count(*) OVER (PARTITION BY agent, project, template) >= ${min_sessions}
