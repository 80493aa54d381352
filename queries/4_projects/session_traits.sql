-- purpose: What may set a session apart from earlier ones: its model, client, tags and accepted changes.
SELECT session_id, 'the model `' || model || '`' AS trait FROM session_models
UNION ALL SELECT session_id, 'the client version `' || version || '`' FROM ranked_sessions WHERE version IS NOT NULL
UNION ALL SELECT session_id, 'the tag `' || key || '=' || value || '`' FROM session_tags
UNION ALL
SELECT o.session_id, 'the change ' || a.id
FROM accepted_changes a
-- The ledger has the project's name of that time, which may now be one of its checkouts.
JOIN (SELECT DISTINCT project, name FROM (SELECT project, unnest([project, checkout]) AS name FROM sessions)) n ON n.name = a.project
JOIN ranked_sessions o ON a.agent = o.agent AND n.project = o.project AND a.accepted_at <= o.started_at
