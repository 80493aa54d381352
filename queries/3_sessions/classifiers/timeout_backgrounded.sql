-- id: timeout.backgrounded
-- version: 1
-- purpose: A command that the client moved to the background at its time limit, and logged as a success.
-- layer: guides
-- false alarms: Before client 2.1.217, a command that a person sent to the background after a long
--   wait at its prompt.
SELECT call_id AS finding_key, call_id,
       concat(tool, ' `', left(regexp_replace(target, '\s+', ' ', 'g'), 80),
              '` ran past its time limit and was moved to the background') AS summary
FROM call_facts
WHERE outcome = 'timeout' AND cause = 'backgrounded'
