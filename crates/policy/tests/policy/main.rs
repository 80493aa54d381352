//! Tests of the public interface, in one executable.

mod audit;
mod client_verdicts;
mod close;
mod codex;
mod codex_verdicts;
mod edit;
mod files;
mod matcher;
mod native;
mod native_verdicts;
mod open;
mod support;
