-- purpose: One row per event: a prompt, interrupt, compaction, API error and the like.
-- view: public, inline
SELECT * EXCLUDE (ordinal) FROM event_facts
