-- purpose: Each request that has a count of tokens, with its price in parts. A rate is in dollars for one token. `fresh_rate` is
--   that of the tokens which it did not read from the cache. All are null if the model, or its fast tier, has no price.
-- view: fixed joins
WITH named AS (
  -- Without the provider, the date and the size of the window.
  SELECT model, regexp_replace(lower(model), '^.*/|^(\w+\.)?anthropic\.|(-v\d+(:\d+)?)?(\[\w+\])?$', '', 'g') AS name
  FROM (SELECT DISTINCT model FROM requests)
), matched AS (
  SELECT n.model AS logged, p.* EXCLUDE (model)
  FROM (SELECT model, unnest([lower(model), regexp_replace(name, '[-@]20\d\d-?\d\d-?\d\d$', ''),
                              regexp_replace(name, '^(claude-\w+-\d)\.(\d)$', '\1-\2')]) AS name FROM named) n
  JOIN prices p ON p.model = n.name
  QUALIFY row_number() OVER (PARTITION BY n.model ORDER BY length(p.model) DESC, p.model) = 1
), tiered AS (
  SELECT r.*, p.* EXCLUDE (logged), coalesce(r.input_tokens, 0) + coalesce(r.cache_write_tokens, 0) AS fresh_tokens,
         least(coalesce(r.cache_write_1h_tokens, 0), coalesce(r.cache_write_tokens, 0)) AS hour_tokens,
         CASE WHEN r.tier IN ('fast', 'priority') THEN p.fast_factor ELSE 1 END / 1e6 AS unit,
         coalesce(r.context_tokens, CASE WHEN r.kind = 'advisor' THEN r.input_tokens END) > p.long_context_tokens AS is_long
  FROM matched p RIGHT JOIN requests r ON p.logged = r.model
  WHERE coalesce(r.input_tokens, r.cache_read_tokens, r.cache_write_tokens, r.output_tokens) IS NOT NULL
), rated AS (
  SELECT *, unit * CASE WHEN is_long THEN long_input_factor ELSE 1 END AS input_unit,
         unit * CASE WHEN is_long THEN long_output_factor ELSE 1 END * output AS output_rate,
         coalesce(input_tokens, 0) * input + (coalesce(cache_write_tokens, 0) - hour_tokens) * cache_write_5m + hour_tokens * cache_write_1h AS fresh
  FROM tiered
)
SELECT session_id, request_id, agent, project, thread_id, is_delegate, started_at, source_line, model, context_tokens,
       input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, hour_tokens,
       input_unit * cache_read AS read_rate, input_unit * coalesce(fresh / nullif(fresh_tokens, 0), input) AS fresh_rate, output_rate,
       input_unit * (fresh + coalesce(cache_read_tokens, 0) * cache_read) AS input_usd, coalesce(output_tokens, 0) * output_rate AS output_usd
FROM rated
