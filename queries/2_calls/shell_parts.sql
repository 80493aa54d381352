-- purpose: The simple commands of each shell call. `line` is a command's words less its wrappers,
--   and `family` is its program and subcommand, such as `git push` or `npm run build`. `assignments` holds the variables that it
--   gets or exports, one to a line, with quotes only around a value that has a space.
WITH listed AS (
  SELECT call_id, unnest(shell_commands) AS command FROM chosen_calls WHERE action = 'shell'
), parts AS (
  SELECT call_id, command['part'] AS part, command['joined_by'] AS joined_by,
         command['is_nested'] AS is_nested, command['words'] AS words,
         CASE WHEN command['words'][1] = 'export' THEN substr(array_to_string(command['words'], chr(1)), 8)
              ELSE array_to_string(command['assignments'], chr(1)) END AS variables,
         cardinality(command['writes_to']) > 0 AS writes,
         regexp_replace(
           regexp_replace(array_to_string(command['words'], ' '),
                          '^((timeout( -\S+)* [0-9.]+[smh]?|time|nohup|nice|command) )+([^-])', '\4'),
           '^git( -[Cc] \S+| --no-pager)+ ', 'git ') AS line
  FROM listed
), named AS (
  SELECT *,
         regexp_replace(regexp_replace(replace(replace(variables, chr(10), '\n'), chr(1), chr(10)),
                                       '(?m)^([^ "\n]+)"([^ "\n]*)"([^ "\n]*)$', '\1\2\3', 'g'),
                        '(?m)^([^ =\n]+=)((?:[^"\n].*)? .*)$', '\1"\2"', 'g') AS assignments,
         -- Looks at things and changes none, so that it is never the point of a compound command.
         NOT writes AND regexp_like(line || ' ', '^(\[\[?|basename|cat|cd|column|cut|date|diff|dirname|du|echo|egrep|export|false|file|find|grep|head|jq|ls|nl|od|printf|pwd|rg|sed|set|sleep|sort|stat|tail|test|tr|tree|true|uniq|wc|which|xxd|awk) ')
           AND NOT regexp_like(line, '^sed( .*)? (-[Enrsuz]*i|--in-place)|^find( .*)? -(delete|exec|ok|fprint|fls)|^sort( .*)? (-[a-zA-Z]*o|--output)|^g?awk( .*)? -i ?inplace') AS is_helper,
         -- A word may be empty, or start with a space.
         coalesce(rtrim(regexp_match(line || ' ', '^('
           || '(?:npm|pnpm|yarn|bun|deno|uv|poetry|pipenv|mise|bundle) (?:run|exec|task) [A-Za-z][\w:.-]* '
           || '|(?:gh|aws|az|gcloud|docker compose) [a-z][\w-]* [a-z][\w-]* '
           || '|python[0-9.]* -m [\w.]+ '
           || '|(?:python[0-9.]*|node|bash|sh|ruby) [\w./][\w./-]* '
           || '|(?:cat|cd|chmod|cp|curl|diff|du|echo|find|grep|head|jq|kill|ln|ls|mkdir|mv|printf|pytest|rg|rm|rmdir|sed|tail|tee|touch|tree|wc|wget|which) '
           || '|\S+ (?:[a-z][a-z0-9:_-]* )?)')[1]), line) AS family
  FROM parts
)
SELECT call_id, part, is_nested, words, assignments, writes, line, family, is_helper,
       is_helper OR (NOT writes AND regexp_like(family, '^(git (status|log|diff|show|blame|grep|rev-parse|ls-files|ls-tree|merge-base)|gh \w+ (view|list|diff))$')) AS is_read_only,
       regexp_like(line || ' ', '^(sleep|wait|watch|ps|pgrep|lsof|ping|nc|curl|journalctl|systemctl (status|is-active)|gh (pr (checks|view|status)|run \w+|api)|kubectl (get|logs|rollout|describe)|docker (compose )?(ps|logs|inspect)|squeue|tmux capture-pane) ')
         OR regexp_like(line, '^(tail|cat|wc|grep|ls) .*\.(log|out|output)\b') AS is_polling,
       -- The call's success is this command's, unless a pipe, `;` or `||` stands between them.
       NOT is_nested AND coalesce(joined_by, '') <> '||'
         AND coalesce(max(CASE WHEN joined_by <> '&&' AND NOT is_nested THEN part END)
                        OVER (PARTITION BY call_id), 0) <= part AS status_shows
FROM named
WHERE line <> ''
