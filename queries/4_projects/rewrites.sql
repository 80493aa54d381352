-- purpose: What a failed call was changed to. `subject` and `fix` are the call and its variant, less the words that differ from
--   one session to the next.
WITH sides AS (
  SELECT call_id, part, session_id, project, program, signature, is_command, is_echoed, false AS is_fix, family, next_family AS other_family,
         words AS own, next_words AS other, words AS lasting
  FROM variants WHERE NOT is_other_tool
  UNION ALL
  -- A value that a tool's later calls do not keep is no part of the remedy.
  SELECT call_id, part, session_id, project, program, signature, is_command, is_echoed, true, next_family, family,
         next_words, words, CASE WHEN is_command THEN next_words ELSE last_words END
  FROM variants WHERE NOT is_other_tool
), tokens AS (
  SELECT * EXCLUDE (other, family, other_family, lasting), NOT array_has(other, word) AS is_changed, array_has(lasting, word) AS lasts,
         array_has(string_to_array(family, ' '), word) AS is_name, array_has(string_to_array(other_family, ' '), word) AS is_other_name
  FROM (SELECT * EXCLUDE (own), unnest(own) AS word, unnest(range(1, CAST(cardinality(own) AS BIGINT) + 1)) AS place FROM sides)
), usual AS (
  SELECT t.project, t.program, t.signature, t.is_fix, t.word
  FROM (SELECT project, program, signature, count(DISTINCT session_id) AS sessions FROM sides GROUP BY project, program, signature) n
  JOIN tokens t ON t.project = n.project AND t.program = n.program AND t.signature = n.signature
  WHERE t.lasts AND t.word NOT IN ('', '...')
  GROUP BY t.project, t.program, t.signature, t.is_fix, t.word, n.sessions
  HAVING count(DISTINCT t.session_id) >= greatest(2, n.sessions / 2.0)
), marked AS (
  SELECT t.*, u.word IS NOT NULL AS is_usual, u.word IS NOT NULL AND t.is_changed AS matters, starts_with(t.word, '-') OR ends_with(t.word, '=') AS is_option
  FROM tokens t
  LEFT JOIN usual u ON u.project = t.project AND u.program = t.program AND u.signature = t.signature AND u.is_fix = t.is_fix AND u.word = t.word
), shown AS (
  SELECT *, CASE WHEN place = 1 OR matters OR (is_usual AND is_name AND (is_other_name)) THEN word
                 -- The option whose value changed, and the value of an option that changed.
                 WHEN is_option THEN CASE WHEN lead(matters AND NOT is_option) OVER side THEN word END
                 WHEN lag(matters AND is_option) OVER side AND (is_changed OR ends_with(lag(word) OVER side, '='))
                   THEN CASE WHEN is_usual THEN word ELSE '...' END END AS text
  FROM marked
  WINDOW side AS (PARTITION BY call_id, part, is_fix ORDER BY place)
)
SELECT call_id, session_id, project, program, signature, is_echoed, CASE WHEN is_command THEN 'rewrite' ELSE 'parameter' END AS template,
       replace(string_agg(CASE WHEN NOT is_fix THEN text END, ' ' ORDER BY place), '= ', '=') AS subject,
       replace(string_agg(CASE WHEN is_fix THEN text END, ' ' ORDER BY place), '= ', '=') AS fix
FROM shown
GROUP BY call_id, part, session_id, project, program, signature, is_command, is_echoed
-- Where no word is always put in, the command must stay the same, and an operand that goes must not give way to others.
HAVING bool_or(matters AND is_fix)
    OR (bool_or(matters) AND NOT bool_or(is_fix AND is_changed AND is_command AND is_name)
        AND (bool_or(matters AND is_option) OR NOT bool_or(is_fix AND is_changed AND is_command)))
UNION ALL
SELECT call_id, session_id, project, program, signature, false, 'other_tool',
       concat(family, CASE WHEN NOT is_command THEN regexp_match(line, ' url=\S+')[1] END), next_family
FROM variants WHERE is_other_tool
