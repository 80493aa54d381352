-- purpose: The `--tag` labels of each session.
-- view: public, inline
SELECT t.session_id, t.key, t.value FROM all_tags t JOIN sessions s ON s.session_id = t.session_id
