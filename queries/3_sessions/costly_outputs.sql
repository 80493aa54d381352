-- purpose: The long outputs, each with what it cost to carry, and the file or command that gave it.
-- threshold: min_bytes = 4000, size from which an output is long
-- view: kept
SELECT o.*, CASE WHEN o.action = 'read' THEN o.target WHEN s.working_parts <= 1 THEN s.family END AS subject
FROM (SELECT * FROM carried_outputs WHERE output_bytes >= ${min_bytes}) o LEFT JOIN shell_calls s ON s.call_id = o.call_id
