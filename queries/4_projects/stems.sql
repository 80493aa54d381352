-- purpose: What a lesson about a failed command could be about: its family, or a longer start of its line. That ends after a word, a
--   folder or a colon, but never between an option and its value. It may leave out the options that hold their own value.
--   `narrowing` is 0 for the family, and grows with the length. It is highest for a start that has an option and still lacks its subcommand.
WITH starts AS (
  SELECT call_id, part, family, array_to_string(words[1:length], ' ') AS start, words[length] AS word, words[length + 1] AS next_word,
         starts_with(words[2], '-') AND length = CASE WHEN strpos(words[2], '=') > 0 THEN 2 ELSE 3 END
           AND regexp_like(words[length + 1], '^[a-z][\w:-]*$') AS lacks_subcommand
  FROM (SELECT *, unnest(range(1, 9)) AS length
        FROM (SELECT call_id, part, family, string_to_array(line, ' ') AS words
              FROM (SELECT call_id, part, family, unnest([line, nullif(regexp_replace(line, ' -[^ =]*=[^ ]*', '', 'g'), line)]) AS line
                    FROM (SELECT DISTINCT call_id, part, family, line FROM sequels WHERE is_command AND family <> 'git commit'))))
  WHERE length <= cardinality(words)
), folders AS (
  SELECT *, regexp_match(start, '^(.* [^ /]+)/[^ ]*$')[1] AS outer_folder, regexp_match(start, '^(.* [^ /]+/[^ /]+)/[^ ]*$')[1] AS inner_folder
  FROM starts
), cut AS (
  -- Without its slash, a folder also stands for the calls that name it alone.
  SELECT call_id, part, family, lacks_subcommand, unnest([
           CASE WHEN NOT starts_with(word, '-') OR strpos(word, '=') > 0 OR coalesce(starts_with(next_word, '-'), true) THEN start END,
           outer_folder, outer_folder || '/', inner_folder, inner_folder || '/', regexp_match(start, '^(.* [^ ]+:)[^ /:]+$')[1]]) AS stem
  FROM folders
)
SELECT DISTINCT call_id, part, stem, length(rtrim(stem, '/')) - length(family) + CASE WHEN lacks_subcommand THEN 1000 ELSE 0 END AS narrowing
FROM cut
WHERE stem = family OR (starts_with(stem, family || ' ') AND regexp_like(stem, '^[[:word:]./:=@+, -]*[[:word:]:]/?$'))
