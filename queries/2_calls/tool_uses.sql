-- purpose: The calls of tools that fetch, or that belong to a server or a plugin, each written as a command would be: the
--   tool, and then `name=value` for each parameter. Prose becomes `...`, the space in a name of two words becomes `·`, and an
--   address becomes its host and its path.
-- view: kept
WITH spelled AS (
  SELECT call_id, regexp_replace(
           regexp_replace(tool_input, '(": ?"[[:word:]-]{1,20}) ([[:word:]-]{1,20}")', '\1·\2', 'g'), '(?s).*?"([\w.-]+)":\s*(?:"([^"\\\s]{1,200})"|"(?:[^"\\]|\\.)*"?|([\w.+-]+))?|.+', ' \1=\2\3', 'g') AS parameters
  FROM chosen_calls WHERE tool_input IS NOT NULL
)
SELECT c.call_id, c.session_id, c.thread_id, c.position, c.step, c.agent, c.project, c.started_at, c.outcome, c.tool,
       rtrim(c.tool || regexp_replace(replace(regexp_replace(s.parameters, ' =$', '') || ' ', '= ', '=... '),
                                      'https?://([^/ ]+)/?', '\1 ', 'g')) AS line
FROM spelled s JOIN call_facts c ON c.call_id = s.call_id
WHERE c.outcome IN ('ok', 'error') AND c.is_sealed IS NOT TRUE
