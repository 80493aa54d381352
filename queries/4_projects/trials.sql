-- purpose: For each remedy, the calls that did the same without it: those that `failed` in its way, and those that surely worked.
--   Asking a program for its version or its help is not the same. `is_same_family` tells that calls of this family have failed.
-- view: fixed joins
WITH runs AS (
  SELECT call_id, session_id, project, program, family, started_at, line, folder, setup, looks, signature FROM setbacks
  UNION ALL
  SELECT s.call_id, s.session_id, project, program, family, started_at, line, folder, setup, looks, NULL
  FROM (SELECT call_id FROM symptoms WHERE is_doubtful) d RIGHT ANTI JOIN successes s ON d.call_id = s.call_id
), near AS (
  -- Most pairs end here, before any list is looked at.
  SELECT a.lesson, t.*
  FROM (SELECT lesson, project, program, trigger[-1] AS last_word,
               CASE WHEN template IN ('rewrite', 'parameter', 'other_tool', 'prefix') THEN '' ELSE subject END AS start FROM best_remedies) a
  JOIN runs t ON t.project = a.project AND t.program = a.program AND starts_with(t.line, a.start) AND strpos(t.line, a.last_word) > 0
), alike AS (
  SELECT a.lesson, t.call_id, t.session_id, t.started_at, t.family, t.looks, t.signature IS NOT NULL AS failed
  FROM (SELECT *, regexp_match(fix, '[^ =]{6,}$')[1] AS value FROM best_remedies) a
  JOIN (SELECT *, string_to_array(regexp_replace(concat(line, ' ', setup), '([=:])|[/\n]', '\1 ', 'g'), ' ') AS words FROM near) t ON t.lesson = a.lesson
  WHERE array_has_all(t.words, a.trigger)
    AND CASE WHEN t.signature IS NOT NULL THEN array_has(a.signatures, t.signature)
             ELSE a.template <> 'quoting' AND array_has_any(t.words, a.respellings) IS NOT TRUE END
    -- An option may give what a variable or a folder does.
    AND CASE WHEN a.template = 'variable' THEN strpos(t.setup, split_part(a.fix, '=', 1)) = 0
                                          AND coalesce(strpos(concat(t.line, CASE WHEN t.signature IS NULL THEN t.setup END), a.value), 0) = 0
             WHEN a.template = 'prefix' THEN strpos(t.line, a.fix) = 0
             WHEN a.template = 'folder' THEN array_has(a.folders, t.folder) AND (t.signature IS NOT NULL OR a.fix = '' OR NOT array_has(t.words, a.fix))
             WHEN a.template IN ('rewrite', 'parameter') THEN cardinality(a.marks) = 0 OR NOT array_has_all(t.words, a.marks)
             ELSE true END
)
SELECT DISTINCT lesson, call_id, session_id, started_at, failed, is_same_family
FROM (SELECT *, bool_or(failed) OVER (PARTITION BY lesson, family, looks) AS is_same_family FROM alike) WHERE is_same_family OR NOT looks
