//! Tests of the `failstream` command, run as a user runs it.

mod audit_proposals;
mod audits;
#[cfg(unix)]
mod browser;
mod check;
mod classifiers;
mod codex_rules;
mod commands;
mod damage;
mod decisions;
mod effect;
mod families;
mod formats;
mod graph;
mod history;
mod ingest;
mod log;
mod manual;
mod modes;
#[cfg(unix)]
mod page;
mod proposals;
mod recordings;
mod rules;
mod samples;
mod scratch;
mod taxonomy;
mod untrusted;
