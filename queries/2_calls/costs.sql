-- purpose: Each request that has a count of tokens, with its cost at list prices. `usd` is null if its model has no price.
-- view: public, inline
SELECT session_id, request_id, agent, project, model, started_at, input_tokens, cache_read_tokens, cache_write_tokens, output_tokens,
       input_usd + output_usd AS usd
FROM priced_requests
