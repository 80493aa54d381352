//! Shell parsing and, per agent, permission rules: matching, choosing, auditing and editing them.
//!
//! Nothing here reads the environment or runs a program. Every folder is a parameter.

#![warn(missing_docs)]

mod choice;
pub mod claude_code;
pub mod codex;
pub mod edit;
mod instructions;
mod programs;
mod scope;
pub mod shell;
mod verdict;
mod words;

pub use choice::{Choice, Obstacle, Opening, Prompt, Uncured};
pub use instructions::{INSTRUCTION_TOKEN_BUDGET, LoadedFile, estimate_tokens};
pub use programs::Hazard;
pub use scope::Scope;
pub use verdict::{Cause, Decision, Gap, RuleError, Verdict};
