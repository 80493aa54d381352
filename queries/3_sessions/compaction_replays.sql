-- purpose: What each session would have saved, had it compacted whenever its context reached `size`. After a compaction the context
--   holds the preamble, what the client restores, and the files that are read again, and it then grows as it really did. Each compaction
--   costs one reading of the context, the summary, the writing of the new context, and the steps that read files again. The `usual` and the
--   `worst` amounts follow real compactions: the higher of their mean and median, and their upper quartile.
--   At `best`, the summary is short and nothing is read again.
-- view: fixed joins, kept
WITH outlooks (outlook, summary, restored, reread, steps, rewritten) AS (
  VALUES ('best', 0, 0, 0, 0, 0.0), ('usual', 3000, 12000, 13000, 6, 0.5), ('worst', 4000, 18000, 20000, 7, 1.0)
), sizes (size) AS (
  -- Claude Code cannot be made to compact below the first, and may do so by itself at the last.
  VALUES (67000), (97000), (127000), (167000)
), peaks AS (
  SELECT session_id, thread_id, era, context_tokens, preamble_tokens, read_rate, fresh_rate, output_rate,
         CASE WHEN held_tokens = 0 THEN fresh_rate ELSE (held_usd + miss_usd) / held_tokens END AS held_rate,
         max(context_tokens) OVER so_far AS peak, first_value(CASE WHEN held_tokens = 0 THEN context_tokens ELSE 0 END) OVER so_far AS start
  FROM context_steps WHERE context_tokens > 67000
  WINDOW so_far AS (PARTITION BY thread_id, era ORDER BY number ROWS UNBOUNDED PRECEDING)
), replayed AS (
  SELECT p.*, o.*, preamble_tokens + restored + reread AS floor, peak - greatest(size, start) AS beyond,
         greatest(size - preamble_tokens - restored - reread, 5000) AS room
  FROM (SELECT * FROM sizes CROSS JOIN outlooks) o JOIN peaks p ON p.peak > o.size
), eras AS (
  SELECT session_id, size, outlook, max(beyond / room) + 1 AS compactions,
         sum(TRY_CAST(1e9 * held_rate * (context_tokens - floor - beyond % room) AS BIGINT)) AS spared,
         sum(TRY_CAST(1e9 * ((size + steps * floor) * read_rate + summary * output_rate
                             + (restored + reread + rewritten * preamble_tokens) * fresh_rate) AS BIGINT)) / count(*) AS price
  FROM replayed GROUP BY session_id, thread_id, era, size, outlook
)
SELECT session_id, size, sum(CASE WHEN outlook = 'usual' THEN compactions END) AS compactions,
       sum(CASE WHEN outlook = 'worst' THEN spared - compactions * price END) AS low_nanos,
       sum(CASE WHEN outlook = 'usual' THEN spared - compactions * price END) AS nanos,
       sum(CASE WHEN outlook = 'best' THEN spared - compactions * price END) AS high_nanos
FROM eras GROUP BY session_id, size
