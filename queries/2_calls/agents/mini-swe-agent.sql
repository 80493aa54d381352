-- purpose: What mini-swe-agent's results mean. Its return code -1 says that the command did not end.
SELECT call_id,
       CASE WHEN details['interrupt_type'] = 'UserRejection' THEN 'denied/person'
            WHEN details['interrupt_type'] = 'UserInterruption' THEN 'interrupted'
            WHEN coalesce(exit_code, -1) <> -1 THEN NULL
            WHEN regexp_like(text, '^Commands? not executed\. The user rejected') THEN 'denied/person'
            WHEN strpos(concat(details['exception'], text), 'action was not executed') > 0 THEN 'cancelled'
            WHEN regexp_like(details['exception'], '(?i)timed out|timeout')
                 OR regexp_like(text, '(?s)^The last command <command>.*timed out and has been killed') THEN 'timeout/killed'
            WHEN exit_code = -1 THEN 'error/other' END AS verdict,
       CASE WHEN exit_code IS NULL THEN regexp_match(text, '(?s)^Commands? not executed\..*? with the following message: (.*)')[1] END AS person_said
FROM answers WHERE agent = 'mini-swe-agent'
