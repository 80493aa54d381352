-- purpose: The first and last kilobyte of each call's input, as JSON, and of its output.
-- view: public, inline
SELECT DISTINCT c.call_id, s.input_head, s.input_tail, r.output_head, r.output_tail
FROM chosen_calls c
JOIN stored_calls s ON s.call_id = c.call_id AND s.reading_id = c.reading_id AND s.ordinal = c.ordinal
LEFT JOIN results r ON r.call_id = c.call_id
