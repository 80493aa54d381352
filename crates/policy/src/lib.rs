//! Per agent, permission rules: matching, choosing, auditing and editing them.
//!
//! Nothing here reads the environment or runs a program. Every folder is a parameter.

#![warn(missing_docs)]

mod audit;
mod boundary;
mod choice;
pub mod claude_code;
pub mod codex;
pub mod commands;
pub mod edit;
mod folders;
pub mod gemini;
mod instructions;
mod jsonc;
pub mod opencode;
mod programs;
mod scope;
mod verdict;
mod words;

pub use audit::{AuditItem, AuditKind};
pub use boundary::Boundary;
pub use choice::{Choice, Obstacle, Opening, Prompt, Uncured};
pub use instructions::{INSTRUCTION_TOKEN_BUDGET, LoadedFile, estimate_tokens};
pub use programs::Hazard;
pub use scope::Scope;
pub use verdict::{Cause, Decision, Gap, RuleError, Verdict};
