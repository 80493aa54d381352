-- purpose: For a failed call that never worked as it was, the likest call that worked next, with the words of both. `is_echoed`
--   tells that the message named a word that was then taken out. `last_words` are those of the last such call of that program.
-- threshold: min_likeness = 0.4, share of their words that two calls must have in common
WITH split AS (
  SELECT *, string_to_array(replace(line, '=', '= '), ' ') AS words, string_to_array(replace(next_line, '=', '= '), ' ') AS next_words
  FROM sequels WHERE repeat_at IS NULL AND (looks OR NOT next_looks)
), compared AS (
  SELECT *, CAST(cardinality(array_intersect(words, next_words)) AS DOUBLE) / cardinality(array_union(words, next_words)) AS likeness,
         array_has_any(array_except(words, next_words), array_remove_all(echoes, program)) AS is_echoed,
         program <> next_program AND NOT (is_command AND next_is_command) AS is_other_tool,
         regexp_match(line, '[ =/]([\w.-]{2,}\w)/?(?: [\w.-]+=\.\.\.)*$')[1] AS last_operand
  FROM split
), alike AS (
  SELECT * FROM compared
  WHERE CASE WHEN is_other_tool THEN strpos(next_line, last_operand) > 0 AND last_operand NOT IN ('true', 'false')
             ELSE likeness >= ${min_likeness} OR array_has_all(next_words, words) OR (is_echoed AND program = next_program)
               OR (cardinality(words) > 1 AND words[2:300] = next_words[2:300]) END
)
SELECT *, first_value(next_words) OVER (PARTITION BY call_id, part, next_program ORDER BY next_at DESC) AS last_words FROM alike
QUALIFY row_number() OVER (PARTITION BY call_id, part ORDER BY is_other_tool, round(likeness, 1) DESC, next_at) = 1
