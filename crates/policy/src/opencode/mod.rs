//! The `permission` key of OpenCode's configuration. The last rule that matches wins, and by default any command runs.
//!
//! ```
//! use failstream_policy::Decision;
//! use failstream_policy::commands::{Command, CommandRules};
//! use failstream_policy::opencode::Policy;
//!
//! let (policy, command) = (Policy::default(), Command::new("git push origin", None));
//! assert_eq!(policy.decide(&command).decision, Decision::Allow);
//! assert_eq!(policy.with_rule(Decision::Deny, "git push *")?.decide(&command).decision, Decision::Deny);
//! # Ok::<(), failstream_policy::RuleError>(())
//! ```

mod audit;
mod judge;
mod layer;
mod locations;
mod policy;
mod wildcard;

pub(crate) use layer::{Settings, check_pattern};
pub use locations::Locations;
pub use policy::Policy;
