-- id: timeout.killed
-- version: 1
-- purpose: A call that the client killed at its time limit. The shell's own `timeout` is an ordinary exit.
-- layer: guides
-- false alarms: A server that the agent started with a short limit on purpose.
SELECT call_id AS finding_key, call_id,
       concat(tool, ' `', left(regexp_replace(target, '\s+', ' ', 'g'), 80), '` was killed at its time limit') AS summary
FROM call_facts
WHERE outcome = 'timeout' AND cause = 'killed'
