-- purpose: What git's answer to a call shows of a repository: its `remote`, and the `commit`s that it listed. Each comes once,
--   though every fork holds a copy of the call and of its answer.
-- view: fixed joins
WITH answers AS (
  SELECT a.call_id, a.names_origin, r.output_head AS output
  FROM (SELECT DISTINCT call_id, regexp_like(replace(command, chr(10), ' '), 'git (?:pull|fetch)(?: -[^ ]+)* origin') AS names_origin
        FROM stored_calls WHERE regexp_like(command, 'git (?:push|pull|fetch|remote|log|commit)|gh pr create')) a
  JOIN stored_results r ON r.call_id = a.call_id
), said AS (
  -- The remote comes first, and then the start of each line, of which only a commit's hash is kept.
  SELECT call_id, unnest(array_prepend(
           'remote ' || coalesce(
             regexp_match(output, '(?m)^(?:To |origin[ \t]+)([!-~]*[:/][!-~]+)')[1],
             CASE WHEN names_origin OR strpos(output, '-> origin/') > 0 THEN regexp_match(output, '(?m)^From ([!-~]*[:/][!-~]+)')[1] END,
             regexp_match(output, '(?m)^(?:remote: +)?(https://[!-~]+)/pull/(?:[0-9]+$|new/)')[1]),
           string_to_array(replace(output, 'remote ', ''), chr(10))[1:12])) AS line
  FROM answers
)
SELECT DISTINCT call_id, CASE WHEN starts_with(line, 'remote ') THEN 'remote' ELSE 'commit' END AS kind,
       CASE WHEN starts_with(line, 'remote ') THEN substr(line, 8)
            WHEN starts_with(line, '[') THEN left(split_part(line, ' ', 2), 7)
            ELSE left(replace(left(line, 14), 'commit ', ''), 7) END AS clue
FROM said WHERE regexp_like(line, '^remote |^(?:commit |\[[!-~]+ )?[0-9a-f]{7,40}(?:$|[\] ])')
