-- purpose: Writes to a project's files by a delegate whose type, by its name, explores or reviews.
--   Its own report is what it was asked for.
-- view: kept
SELECT t.call_id, t.session_id, t.thread_id, t.file, t.position, a.actor
FROM touches t JOIN actors a ON a.thread_id = t.thread_id
WHERE t.access = 'write' AND t.outcome = 'ok' AND t.kind NOT IN ('scratch', 'outside')
  AND NOT (t.kind = 'docs' AND regexp_like(t.file, '(?i)review|report|plan|notes|findings|research|analysis'))
  AND regexp_like(regexp_replace(a.actor, '^.*:', ''), '(?i)(^|[_ -])(explor(e|er)|review(er)?|research(er)?|audit(or)?|analy(st|[sz]er)|plan|read-?only)($|[_ -])')
  AND NOT regexp_like(a.actor, '(?i)fix|writ|implement|resolv')
