-- purpose: What each shell call is for: `family` is that of its first command that does real work. `setup` holds the
--   variables that it exports and the files that it sources, one to a line. `cd_to` is null unless it has just one `cd`.
SELECT call_id,
       first_value(family ORDER BY is_nested, is_helper, family = 'cd', part) AS family,
       count(*) FILTER (WHERE NOT is_helper AND NOT is_nested) AS working_parts,
       bool_and(is_read_only) AS is_read_only,
       bool_or(writes) AS writes,
       bool_or(is_polling) AS is_polling,
       bool_or(family = 'sleep' OR starts_with(line, 'sleep ')) AS sleeps,
       bool_or(NOT (status_shows OR is_read_only OR is_nested)) AS hides_status,
       min(CASE WHEN family = 'cd' THEN part END) AS cd_part,
       CASE WHEN count(*) FILTER (WHERE family = 'cd') = 1 THEN min(CASE WHEN family = 'cd' THEN btrim(substr(line, 4), '"') END) END AS cd_to,
       nullif(concat_ws(chr(10), nullif(array_to_string(array_sort(array_agg(assignments) FILTER (WHERE starts_with(line, 'export '))), chr(10)), ''),
                        -- Without `set -a`, a sourced file's variables would not reach the command.
                        max(CASE WHEN line IN ('set -a', 'set -o allexport') THEN 'set -a && ' ELSE '' END)
                        || min(CASE WHEN words[1] IN ('source', '.') THEN 'source ' || regexp_replace(words[2], '^\./', '') END)), '') AS setup
FROM shell_parts
GROUP BY call_id
