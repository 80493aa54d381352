//! Tests of the `failstream` command, run as a user runs it.

#[cfg(unix)]
mod browser;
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
#[cfg(unix)]
mod page;
mod proposals;
mod recordings;
mod rules;
mod samples;
mod scratch;
mod taxonomy;
mod untrusted;
