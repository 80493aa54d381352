-- purpose: Types of delegate that should only read, and wrote.
SELECT 'delegate_tools' AS template, actor AS subject, call_id FROM delegate_writes
