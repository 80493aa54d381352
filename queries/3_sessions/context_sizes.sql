-- purpose: The size of the main agent's context at each request, and what a thousand more tokens of preamble would have cost there.
-- view: kept
SELECT session_id, number, context_tokens,
       TRY_CAST(round(1e12 * CASE WHEN number = 1 THEN fresh_rate WHEN held_tokens = 0 THEN read_rate
                                  ELSE (held_usd + miss_usd) / held_tokens END) AS BIGINT) AS preamble_nanos
FROM context_steps WHERE NOT is_delegate
