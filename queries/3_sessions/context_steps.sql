-- purpose: How each priced request's context follows from the one before it in its thread. An `era` starts with the thread, and
--   again whenever the context shrinks by a fifth. `held_tokens` were there before, and `new_tokens` are added. If the cache
--   should have had the held ones and did not, `miss_usd` is what that cost beyond reading them. `held_usd` is the rest of their cost.
-- threshold: max_preamble_tokens = 60000, most of a thread's first request that is taken for its preamble
-- threshold: min_miss_tokens = 4096, held tokens that the cache must lack for a miss
WITH ordered AS (
  SELECT session_id, request_id, thread_id, is_delegate, started_at, model, context_tokens, coalesce(cache_read_tokens, 0) AS read_tokens,
         read_rate, fresh_rate, output_rate, input_usd, output_usd,
         CAST(row_number() OVER thread AS BIGINT) AS number, lag(context_tokens) OVER thread AS last_tokens, lag(request_id) OVER thread AS last_id,
         lag(model) OVER thread AS last_model, lag(started_at) OVER thread AS last_at,
         least(first_value(context_tokens) OVER thread, ${max_preamble_tokens}) AS preamble_tokens,
         max(hour_tokens) OVER thread > 0 AS lasts_an_hour,
         max(coalesce(cache_read_tokens, 0) + coalesce(cache_write_tokens, 0)) OVER (PARTITION BY thread_id) > 0 AS has_cache
  FROM priced_requests WHERE context_tokens > 0 AND input_usd IS NOT NULL
  WINDOW thread AS (PARTITION BY thread_id ORDER BY started_at, source_line, request_id ROWS UNBOUNDED PRECEDING)
), held AS (
  SELECT *, CASE WHEN context_tokens >= 0.8 * last_tokens THEN least(context_tokens, last_tokens) ELSE 0 END AS held_tokens FROM ordered
), missed AS (
  SELECT *, CASE WHEN has_cache AND held_tokens - read_tokens >= ${min_miss_tokens}
                 THEN least((held_tokens - read_tokens) * greatest(fresh_rate - read_rate, 0), input_usd) ELSE 0 END AS miss_usd
  FROM held
)
SELECT * EXCLUDE (read_tokens, last_tokens, last_model, lasts_an_hour, has_cache), context_tokens - held_tokens AS new_tokens,
       max(CASE WHEN held_tokens = 0 THEN number END) OVER (PARTITION BY thread_id ORDER BY number ROWS UNBOUNDED PRECEDING) AS era,
       least(held_tokens * CASE WHEN has_cache THEN read_rate ELSE fresh_rate END, input_usd - miss_usd) AS held_usd,
       CASE WHEN miss_usd = 0 THEN NULL WHEN model <> last_model THEN 'model_change'
            WHEN CAST(started_at AS BIGINT) - CAST(last_at AS BIGINT) > CASE WHEN lasts_an_hour THEN 3600e6 ELSE 300e6 END THEN 'idle'
            ELSE 'other' END AS miss
FROM missed
