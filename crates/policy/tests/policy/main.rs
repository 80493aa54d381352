//! Tests of the public interface, in one executable.

mod client_verdicts;
mod support;
