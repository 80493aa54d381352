//! Claude Code's permission rules.
//!
//! Load a project's [`Policy`] once, parse each [`Call`] once, then judge as often as needed:
//!
//! ```
//! use failstream_policy::claude_code::{Call, Decision, Locations, Mode, Policy};
//!
//! let policy = Policy::load(&Locations { project: "/no/such/project".into(), ..Locations::default() });
//! let call = Call::new("Bash", &serde_json::json!({ "command": "npm test | tail -5" }), None);
//! assert_eq!(policy.decide(&call, Mode::Default).reason, "no rule allows `npm test`");
//!
//! let opened = policy.with_rules(Decision::Allow, ["Bash(npm test *)"])?;
//! assert_eq!(opened.decide(&call, Mode::Default).decision, Decision::Allow);
//! # Ok::<(), failstream_policy::claude_code::RuleError>(())
//! ```

mod audit;
mod bash;
mod call;
mod close;
mod command_pattern;
mod instructions;
mod judge;
mod locations;
mod mode;
mod open;
mod path_pattern;
mod paths;
mod policy;
mod rule;
mod settings;
mod verdict;

pub use audit::{AuditItem, AuditKind};
pub use call::Call;
pub use close::Boundary;
pub use instructions::{INSTRUCTION_TOKEN_BUDGET, InstructionFile, LoadedFile, estimate_tokens};
pub use locations::Locations;
pub use mode::{Mode, UnknownMode};
pub use open::{Choice, Obstacle, Opening, Prompt, Uncured};
pub use policy::{LinkResolver, Policy};
pub use rule::{Decision, RuleError, check_rule};
pub(crate) use settings::validate as validate_settings;
pub use settings::{Scope, SettingsFile};
pub use verdict::{Cause, Gap, Verdict};
