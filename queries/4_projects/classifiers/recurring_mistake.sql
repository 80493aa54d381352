-- id: recurring.mistake
-- version: 1
-- purpose: One mistake in several sessions of a project, with what worked next: an unknown flag,
--   subcommand, script, program, path or skill, a file too large to read, a fault of the setup, or a
--   command that one variant keeps curing. Its thresholds are those of `recurrences` and `corrections`.
-- layer: guides
-- false alarms: Looking for a file that may or may not exist.
WITH own AS (
  -- `recurrences.fix_sessions` takes in the project's other agents, and a finding is about one.
  SELECT mistake_id, fix, nullif(count(DISTINCT session_id), 0) AS corrected FROM corrections GROUP BY mistake_id, fix
), settings AS (
  SELECT DISTINCT mistake_id, call_id, setting
  FROM (SELECT m.mistake_id, m.call_id, unnest(string_to_array(h.assignments, chr(10))) AS setting
        FROM mistakes m JOIN command_history h ON h.call_id = m.call_id AND h.family = m.family WHERE m.kind = 'command')
), variables AS (
  -- A command that fails only with some variable may work well without it.
  SELECT mistake_id, array_to_string(array_sort(array_agg(setting)), ' ') || ' ' AS text
  FROM (SELECT mistake_id, setting, count(*) AS calls FROM settings WHERE setting <> '' GROUP BY mistake_id, setting)
  JOIN (SELECT mistake_id AS id, count(DISTINCT call_id) AS all_calls FROM mistakes GROUP BY mistake_id) ON id = mistake_id AND calls = all_calls
  GROUP BY mistake_id
), described AS (
  SELECT r.mistake_id, r.fix,
         concat(CASE kind WHEN 'zsh_glob' THEN 'An unquoted glob in an option'
                          WHEN 'zsh_equals' THEN 'An unquoted word that starts with `=`'
                          WHEN 'zsh_no_match' THEN 'A glob that matched nothing'
                          WHEN 'skill' THEN 'The skill `' || left(mistake, 80) || '`'
                          WHEN 'missing_path' THEN 'Reading `' || left(mistake, 80) || '`'
                          WHEN 'too_large' THEN 'Reading `' || left(mistake, 80) || '`'
                          ELSE '`' || left(concat(v.text, mistake), 80) || '`' END,
                ' failed in ', sessions, ' sessions (', left(message, 80), CASE WHEN length(message) > 80 THEN '…' END, ')',
                '; `' || left(r.fix, 80) || '` then succeeded',
                CASE WHEN corrected < sessions THEN ' in ' || corrected || ' of them' END) AS summary
  FROM recurrences r LEFT JOIN own o ON o.mistake_id = r.mistake_id AND o.fix = r.fix
  LEFT JOIN variables v ON v.mistake_id = r.mistake_id WHERE recurs
)
SELECT d.mistake_id AS finding_key, d.summary, m.call_id, true AS is_waste
FROM described d JOIN mistakes m ON m.mistake_id = d.mistake_id
UNION ALL
SELECT d.mistake_id, d.summary, c.next_call_id, false
FROM described d JOIN corrections c ON c.mistake_id = d.mistake_id AND c.fix = d.fix
