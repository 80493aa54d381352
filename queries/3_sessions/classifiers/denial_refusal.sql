-- id: denial.refusal
-- version: 1
-- purpose: A call that a boundary refused. A refused plan or question is steering, and the system's
--   "Permission denied" is an ordinary error: neither counts.
-- layer: permissions
-- false alarms: The client also writes a person's refusal when they press Esc during a call,
--   which shows only if the call had reported progress, and at times when no prompt was shown.
SELECT call_id AS finding_key, call_id,
       tool || coalesce(' `' || left(regexp_replace(target, '\s+', ' ', 'g'), 80) || '`', '')
            || CASE WHEN cause = 'not_granted' THEN ' needed approval, and nobody was there to give it'
                    WHEN subcause = 'unavailable' THEN ' was not run, since the automatic reviewer was unavailable'
                    ELSE ' was refused by ' || refuser END AS summary
FROM refusals
