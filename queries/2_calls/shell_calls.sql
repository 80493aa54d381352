-- purpose: What each shell call is for: `family` is that of its first command that does real work.
SELECT call_id,
       first_value(family ORDER BY is_nested, is_helper, family = 'cd', part) AS family,
       count(*) FILTER (WHERE NOT is_helper AND NOT is_nested) AS working_parts,
       bool_and(is_read_only) AS is_read_only,
       bool_or(writes) AS writes,
       bool_or(is_polling) AS is_polling,
       bool_or(family = 'sleep' OR starts_with(line, 'sleep ')) AS sleeps
FROM shell_parts
GROUP BY call_id
