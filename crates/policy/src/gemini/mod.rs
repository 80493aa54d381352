//! Gemini CLI's policy files. The client reads none in a project, so a rule holds in all of a person's projects.
//!
//! ```
//! use failstream_policy::Decision;
//! use failstream_policy::commands::{Command, CommandRules};
//! use failstream_policy::gemini::Policy;
//!
//! let (policy, command) = (Policy::default(), Command::new("npm test", None));
//! assert_eq!(policy.decide(&command).decision, Decision::Ask);
//!
//! let opened = policy.with_rule(Decision::Allow, r#"commandPrefix = "npm test""#)?;
//! assert_eq!(opened.decide(&command).decision, Decision::Allow);
//! # Ok::<(), failstream_policy::RuleError>(())
//! ```

mod audit;
mod file;
mod heuristics;
mod judge;
mod locations;
mod policy;
mod rule;

pub(crate) use file::rules_in;
pub use locations::Locations;
pub use policy::Policy;
pub(crate) use rule::Rule;
pub use rule::{Mode, RULE_START, UnknownMode};
