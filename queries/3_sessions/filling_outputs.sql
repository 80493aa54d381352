-- purpose: The large outputs that helped to fill a context which then ran out.
-- view: kept
SELECT l.* FROM large_outputs l
LEFT SEMI JOIN (SELECT call_id FROM context_fill WHERE kind <> 'near_window') f ON f.call_id = l.call_id
