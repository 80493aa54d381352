//! Codex's `.rules` files.
//!
//! An allow rule does more here than silence a prompt: the command runs outside the sandbox.
//!
//! ```
//! use failstream_policy::Decision;
//! use failstream_policy::codex::{Call, Fate, Mode, Policy};
//!
//! let (policy, call) = (Policy::default(), Call::script("npm test"));
//! assert_eq!(policy.decide(&call, Mode::default()).decision, Fate::Sandboxed);
//!
//! let opened = policy.with_rules(Decision::Allow, [r#"prefix_rule(pattern=["npm", "test"])"#])?;
//! assert_eq!(opened.decide(&call, Mode::default()).decision, Fate::Allow);
//! # Ok::<(), failstream_policy::RuleError>(())
//! ```

mod audit;
mod call;
mod file;
mod judge;
mod locations;
mod mode;
mod open;
mod policy;
mod rule;
mod script;
mod starlark;

pub use call::Call;
pub use file::RulesFile;
pub use judge::Fate;
pub use locations::Locations;
pub use mode::{Approval, Mode, UnknownApproval};
pub use open::Prompt;
pub use policy::Policy;
pub use rule::{RULE_START, check_rule, forbidding_rule};
pub use starlark::Fault;

pub(crate) use file::Contents;
