-- purpose: Shell calls whose output blames one of their own words: an unknown flag, subcommand,
--   script or program. A pipe often hides these behind a success, so successes are read too; that
--   the word must be in the command keeps a quoted message from counting.
-- view: kept
WITH outputs AS (
  -- The CASE keeps the search below from being run on the results of all other tools too.
  SELECT c.call_id, c.session_id, CASE WHEN c.action = 'shell' THEN concat(r.output_head, chr(10), r.output_tail) END AS output
  FROM (SELECT call_id, session_id, action FROM call_facts WHERE action = 'shell' AND (outcome IN ('ok', 'error') OR subcause = 'no_status')) c
  JOIN results r ON r.call_id = c.call_id
), clues (pattern) AS (
  -- Each message below holds one of these. Looking for them first is far quicker.
  VALUES ('(?i)unknown |unrecogni|not recogni|NotFoundExc|illegal |invalid |unexpected |no such (op|com)|not found|not defined|is not a |missing script|no rule to|no task|no module|failed to spawn|no matches found|does not (contain|exist)')
), lines AS (
  SELECT call_id, session_id, usage_of, text, strpos(output, text) AS place
  FROM (SELECT *, regexp_match(output, '(?im)^\s*usage:\s+(\S+)')[1] AS usage_of, unnest(string_to_array(output, chr(10))) AS text
        FROM (SELECT call_id, session_id, regexp_replace(output, '\x1b\[[0-9;]*[A-Za-z]', '', 'g') AS output
              FROM outputs WHERE regexp_like(output, (SELECT pattern FROM clues))))
  WHERE regexp_like(text, (SELECT pattern FROM clues))
), messages (kind, pattern) AS (
  VALUES
    ('flag', '(?:unknown|unrecogni[sz]ed|illegal|invalid|unexpected|no such) (?:shorthand )?(?:flag|option|switch|argument)s?:? (?:-- )?[''"`‘]?-{0,2}([a-z][[:word:]-]*)'),
    ('flag', 'flag provided but not defined: -{1,2}([[:word:]-]+)'),
    ('subcommand', '(?:unknown|unrecogni[sz]ed|no such|invalid) (?:sub)?(?:command|choice):? [''"`‘]?([a-z][[:word:]:-]*)'),
    ('subcommand', '''([[:word:]-]+)'' is not a [[:word:]]+ command'),
    ('script', '(?:npm (?:ERR!|error) |\s*ERR_PNPM[[:word:]]+\s+)?(?:missing script:|script not found|justfile does not contain recipe) [''"`]?([[:word:]:.-]*[[:word:]])'),
    ('script', '(?:error |\s*ERR_PNPM[[:word:]]+\s+)?(?:command|task) "([[:word:]:.-]+)" (?:not found|does not exist)'),
    ('script', '\*\*\* no rule to make target [''`]([[:word:]:.-]+)''\.'),
    ('script', '(?:mise ERROR )?no task ([[:word:]:.-]+) found'),
    ('program', '([[:word:]./+-]+): (?:command )?not found$'),
    ('program', '(?:command not found: |failed to spawn: `)([[:word:]./+-]+)'),
    ('program', '(?:the term )?''([[:word:]./+-]+)'' is not recognized as'),
    ('program', '\s*\+ CategoryInfo\s*: ObjectNotFound: \(([[:word:]./+-]+):String\) \[\], CommandNotFound'),
    ('module', 'no module named ([[:word:].]+)$'),
    ('zsh_glob', 'no matches found: (--?[[:word:]-]+)='),
    ('zsh_no_match', 'no matches found: ([^-\s]\S*)'),
    ('zsh_equals', '(=+) not found$')
), trials AS (
  -- A pattern is compiled once per batch. Unnesting keeps the batches large; a cross join would not.
  SELECT lines.*, unnest(list) AS message
  FROM (SELECT array_agg(named_struct('kind', kind, 'pattern', pattern)) AS list FROM messages) CROSS JOIN lines
), blames AS (
  -- A message starts its line, after at most the names of the programs that passed it on.
  SELECT * FROM (SELECT call_id, session_id, message['kind'] AS kind, message['pattern'] AS pattern, usage_of, place,
                        regexp_match(text, '(?i)^((?:[[:word:]./() :-]{0,60}: ?)?' || message['pattern'] || '.*)') AS found
                 FROM trials)
  WHERE found IS NOT NULL
  QUALIFY row_number() OVER (PARTITION BY call_id, pattern ORDER BY place) = 1
), words AS (
  SELECT b.call_id, b.session_id, b.kind, b.found[1] AS message, b.found[2] AS word, p.part, p.family, p.words,
         -- A wrapper such as `timeout` may be what is missing.
         CASE WHEN b.kind = 'program' AND p.words[1] = b.found[2] THEN array_to_string(p.words, ' ') ELSE p.line END AS line,
         starts_with(b.found[1], split_part(p.line, ' ', 1) || ':')
           OR coalesce(b.usage_of = split_part(p.line, ' ', 1), false) AS is_named
  FROM blames b JOIN shell_parts p ON p.call_id = b.call_id
), located AS (
  SELECT *,
         CASE WHEN kind = 'flag' AND strpos(replace(line, '=', ' ') || ' ', ' --' || word || ' ') > 0 THEN '--' || word
              WHEN kind = 'flag' AND strpos(replace(line, '=', ' ') || ' ', ' -' || word || ' ') > 0 THEN '-' || word
              -- Any `-name` holds an `a`, so one letter of several counts only if the program owns up to it.
              WHEN kind = 'flag' AND length(word) = 1 AND is_named
                   AND strpos(regexp_replace(line, '(^| )([^-]\S*|--\S*)', '', 'g'), word) > 0 THEN '-' || word
              WHEN kind = 'program' AND (split_part(line, ' ', 1) = word OR strpos(message, 'spawn') > 0 AND array_has(words, word)) THEN word
              WHEN kind IN ('subcommand', 'script') AND array_has(words[2:4], word) THEN word
              WHEN kind = 'module' AND strpos(line || ' ', ' -m ' || word || ' ') > 0 THEN word
              WHEN kind = 'zsh_glob' AND strpos(line, ' ' || word || '=') > 0 THEN word
              -- The shell has expanded `~` and variables by then.
              WHEN kind = 'zsh_no_match' AND strpos(line || ' ', regexp_replace(word, '^[^*?\[]*/', '') || ' ') > 0 THEN word
              WHEN kind = 'zsh_equals' AND array_has(words, '=' || word) THEN word
         END AS culprit
  FROM words
), suspects AS (
  SELECT call_id, session_id, kind, part, message, culprit, family, line,
         CASE WHEN kind = 'flag' THEN family || ' ' || culprit
              WHEN starts_with(kind, 'zsh') THEN kind
              ELSE left(line, strpos(' ' || line || ' ', ' ' || culprit || ' ') + length(culprit) - 1) END AS mistake,
         is_named
  FROM located
  WHERE culprit IS NOT NULL
), likeliest AS (
  SELECT * FROM suspects QUALIFY is_named = bool_or(is_named) OVER (PARTITION BY call_id, kind, culprit)
)
-- When two different commands of a call have the word, neither is blamed.
SELECT call_id, session_id, kind, mistake, culprit, family, line, message
FROM likeliest
QUALIFY min(mistake) OVER (PARTITION BY call_id, kind, culprit) = max(mistake) OVER (PARTITION BY call_id, kind, culprit)
    AND row_number() OVER (PARTITION BY call_id, mistake ORDER BY kind, part, message) = 1
