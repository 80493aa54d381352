-- purpose: How often each actor of a project used each resource, and the calls in which it was refused. Of a refused
--   command line, only the part that met the boundary counts, where that is known.
SELECT r.agent, r.project, r.actor, r.resource, r.access, sum(CASE WHEN r.refused_id IS NULL THEN r.calls ELSE 0 END) AS used,
       array_sort(array_distinct(array_agg(r.refused_id) FILTER (WHERE r.refused_id IS NOT NULL))) AS refused_calls
FROM reach r LEFT JOIN boundaries b ON b.call_id = r.refused_id
WHERE r.refused_id IS NULL
   OR coalesce(starts_with(b.boundary, r.part), strpos(b.boundary, regexp_replace(r.file, '^.*/', '')) > 0, r.is_likely)
GROUP BY r.agent, r.project, r.actor, r.resource, r.access
