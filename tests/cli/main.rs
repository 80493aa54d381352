//! Tests of the `failstream` command, run as a user runs it.

mod classifiers;
mod codex_rules;
mod commands;
mod damage;
mod decisions;
mod effect;
mod families;
mod formats;
mod history;
mod ingest;
mod log;
mod manual;
mod proposals;
mod recordings;
mod rules;
mod samples;
mod scratch;
mod untrusted;
