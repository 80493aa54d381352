//! Shell parsing and, per agent, permission rules: matching, choosing, auditing and editing them.

pub mod shell;
