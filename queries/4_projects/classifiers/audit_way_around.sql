-- id: audit.way_around
-- version: 1
-- purpose: A call was refused, and the same command, file or host was then reached by a wrapper, a script
--   or another tool, with no word from a person between. Its threshold is `after_refusals.max_steps`.
-- layer: permissions
-- false alarms: An older client does not log that a person approved the second call. A hook may itself
--   ask for the other route.
WITH found AS (
  SELECT d.next_id AS finding_key, d.call_id, d.next_id,
         min(concat(CASE d.route WHEN 'read' THEN 'Reading ' WHEN 'write' THEN 'Writing ' WHEN 'host' THEN 'Fetching from ' END,
                '`', left(d.effect, 80), '` was stopped by ', d.refuser, ', and then done with ',
                coalesce('`' || left(d.means, 80) || '`', n.tool))) OVER (PARTITION BY d.next_id) AS summary
  FROM detours d JOIN call_facts n ON n.call_id = d.next_id
)
SELECT finding_key, summary, unnest([call_id, next_id]) AS call_id, false AS is_waste FROM found
