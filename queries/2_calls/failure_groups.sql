-- purpose: Failed calls, grouped by family and by the line that names the fault, with `…` for each
--   path, quotation, number and ruled line in it.
-- view: kept
WITH lines AS (
  SELECT *, coalesce(
           CASE WHEN action = 'shell' AND outcome = 'error' THEN regexp_match(
             error, '(?im)^(.*(?:error\b|fatal|\bfail|cannot|not found|no such|no matches|unknown|invalid|denied|conflict).*)')[1] END,
           CASE WHEN action = 'shell' AND outcome = 'error' THEN regexp_match(error, '^(?:Exit code \d+)?\s*(.*)')[1] END,
           regexp_match(error, '^(?:Exit code \d+)?\s*(.*?(?:\.\s|$|\n))')[1], '') AS line
  FROM failures
), normalized AS (
  SELECT * EXCLUDE (error), btrim(left(btrim(regexp_replace(regexp_replace(
           left(line, 400), '"[^"]*"|\B''[^'']*''|`[^`]*`|[^\s:]*[/\\][^\s:]*|\b\w+\.[a-z]{1,4}\b|\w*\d\w*|[=_*-]{4,}', '…', 'g'),
           '\s+', ' ', 'g')), 100)) AS message
  FROM lines
)
SELECT *, 'g-' || left(md5(family || chr(10) || message), 12) AS group_id FROM normalized
