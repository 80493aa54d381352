//! Tests of the `failstream` command, run as a user runs it.

mod audit_proposals;
mod audits;
mod bill;
#[cfg(unix)]
mod browser;
#[cfg(unix)]
mod bucket;
mod cache;
mod check;
mod classifiers;
#[cfg(all(unix, feature = "cluster"))]
mod cluster;
mod codex_rules;
mod commands;
mod damage;
mod decisions;
mod effect;
mod export;
#[cfg(target_os = "linux")]
mod faults;
mod formats;
mod graph;
mod history;
#[cfg(unix)]
mod hook;
mod ingest;
mod lessons;
#[cfg(target_os = "linux")]
mod limits;
mod log;
mod manual;
mod modes;
mod native_rules;
#[cfg(unix)]
mod page;
mod patience;
#[cfg(unix)]
mod plain_s3;
#[cfg(unix)]
mod programs;
mod projects;
mod proposals;
#[cfg(all(unix, feature = "cluster"))]
mod rare_logs;
mod recordings;
mod rules;
mod samples;
mod scratch;
#[cfg(unix)]
mod seaweed;
mod tags;
mod taxonomy;
#[cfg(unix)]
mod team;
#[cfg(unix)]
mod their_files;
mod trends;
mod undo;
mod untrusted;
mod upkeep;
#[cfg(unix)]
mod walkthrough;
