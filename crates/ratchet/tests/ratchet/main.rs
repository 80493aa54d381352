//! Tests of the public interface, in one executable.

mod conformance;
mod effect;
mod history;
mod staleness;
mod support;
mod trial;
