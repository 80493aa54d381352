-- purpose: The boundary that each refusal met: a command, a path, a host or a tool. The client never
--   says which part of a compound command it refused, so that is the one part that never ran in
--   the project. `times_run` counts the calls that passed the same boundary.
-- view: kept
WITH refused AS (
  -- The flag belongs to the boundary when every refusal had it, or when the command runs without it.
  SELECT u.call_id, u.agent, u.project, u.form, u.is_read_only,
         CASE WHEN u.with_flag IS NOT NULL AND NOT u.is_read_only
               AND (r.times_run > 0 OR min(coalesce(u.with_flag, '')) OVER same = max(u.with_flag) OVER same)
              THEN u.with_flag ELSE u.boundary END AS boundary
  FROM boundary_uses u
  LEFT JOIN boundary_runs r ON r.agent = u.agent AND r.project = u.project AND r.form = u.form AND r.boundary = u.boundary
  WHERE u.outcome = 'denied'
  WINDOW same AS (PARTITION BY u.agent, u.project, u.form, u.boundary)
), suspects AS (
  SELECT DISTINCT u.call_id, u.form, u.boundary, coalesce(r.times_run, 0) AS times_run,
         CASE WHEN u.is_read_only THEN 2 ELSE 0 END + CASE WHEN r.times_run > 0 THEN 1 ELSE 0 END AS blame_rank
  FROM refused u
  LEFT JOIN boundary_runs r ON r.agent = u.agent AND r.project = u.project AND r.form = u.form AND r.boundary = u.boundary
), likeliest AS (
  SELECT * FROM suspects QUALIFY blame_rank = min(blame_rank) OVER (PARTITION BY call_id)
), blamed AS (
  SELECT call_id, min(form) AS form, min(boundary) AS boundary, min(times_run) AS times_run
  FROM likeliest GROUP BY call_id HAVING count(*) = 1
)
SELECT r.*, b.form, b.boundary, b.times_run FROM refusals r LEFT JOIN blamed b ON b.call_id = r.call_id
