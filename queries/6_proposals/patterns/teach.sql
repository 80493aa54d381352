-- purpose: A lesson for each recurring mistake that still fails. Mistakes that one command cures,
--   whatever their errors, make one lesson.
SELECT CASE r.kind WHEN 'setup' THEN 'command' WHEN 'too_large' THEN 'large_file' ELSE r.kind END AS template,
       r.mistake AS subject, r.fix, m.call_id
FROM recurrences r JOIN mistakes m ON m.mistake_id = r.mistake_id
WHERE r.still_fails AND r.kind <> 'tool' AND (r.kind <> 'setup' OR r.fix IS NOT NULL)
