-- purpose: What each simple command does. `line` is left without runners such as `npx`, and without the
--   program's folder. `checks` is `test`, `lint` or `build`. `moves` is `write` for a command that changes
--   the files which it names, and `read` for one that shows them.
WITH bare AS (
  SELECT call_id, part, is_nested, words, is_helper, is_read_only, status_shows, family,
         regexp_replace(line, '^((rtk( proxy| test| lint| err)?|npx|bunx|sudo|xargs|env( -u \S+)*|\w+=\S*|(uv|poetry|pipenv) run|(pnpm|bundle|mise) exec( --)?)( -\S+)* )*(\S*/)?', '') || ' ' AS line
  FROM shell_parts
), named AS (
  SELECT *, coalesce(regexp_match(line,
           '^(?:npm|pnpm|yarn|bun|deno|mise|make|just|task|mvn|gradlew?|nx|turbo)(?: (?:--filter|-F|-C|--prefix|--cwd|-w|--workspace) \S+| -\S+)*(?: run| task)?(?: -\S+)* (\S+)'
           )[1], regexp_match(line, '^(?:go|cargo|dotnet|swift|mix|playwright|django-admin|python[0-9.]* (?:\S*/)?manage\.py) (\S+)')[1],
           regexp_match(line, '^(?:python[0-9.]*(?: -m)?|node|bash|sh|ruby) (?:\S*/)?([^-\s]\S*)')[1],
           split_part(line, ' ', 1)) AS task
  FROM bare
)
SELECT call_id, part, is_nested, words, is_helper, is_read_only, status_shows, family, line,
       CASE WHEN is_helper OR regexp_like(line, '^(test|git|gh) | (--help|--version|--list|--collect-only) ') THEN NULL
            WHEN regexp_like(line, '^go test (.* )?-c | --no-run ') THEN 'build'
            WHEN regexp_like(task, '^(tests?|e2e|pytest|unittest|runtests(\.py)?|nextest|jest|vitest|mocha|rspec|phpunit|tox|ctest)([:_-]|$)|[:_-]tests?(\.\w+)?$') THEN 'test'
            WHEN regexp_like(task, '^(lint|vet|clippy|eslint|biome|ruff|flake8|pylint|rubocop|shellcheck|golangci-lint|pre-commit|check|ci|verify|validate)([:_.-]|$)') THEN 'lint'
            WHEN regexp_like(task, '^(build|compile|typecheck|type-check|tsc|mypy|pyright|make|ninja|gcc|g\+\+|clang|nvcc|javac|rustc|pdflatex)([:_-]|$)') THEN 'build'
       END AS checks,
       CASE WHEN regexp_like(line, '^git .*--(staged|cached) ') THEN NULL
            WHEN regexp_like(line, '^(rm|mv|cp|tee|touch|truncate|git (rm|mv|restore)) |^(sed|perl)( \S+)*? -[a-zA-Z]*i\S* ') THEN 'write'
            WHEN regexp_like(line, '^(cat|head|tail|nl|sed|less|more|base64|xxd|od|strings|grep|rg|awk|jq) ') THEN 'read' END AS moves
FROM named
