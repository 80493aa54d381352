//! Claude Code's permission rules.
//!
//! Load a project's [`Policy`] once, parse each [`Call`] once, then judge as often as needed:
//!
//! ```
//! use failstream_policy::claude_code::{Call, Locations, Mode, Policy};
//! use failstream_policy::Decision;
//!
//! let policy = Policy::load(&Locations { project: "/no/such/project".into(), ..Locations::default() });
//! let call = Call::new("Bash", &serde_json::json!({ "command": "npm test | tail -5" }), None);
//! assert_eq!(policy.decide(&call, Mode::Default).reason, "no rule allows `npm test`");
//!
//! let opened = policy.with_rules(Decision::Allow, ["Bash(npm test *)"])?;
//! assert_eq!(opened.decide(&call, Mode::Default).decision, Decision::Allow);
//! # Ok::<(), failstream_policy::RuleError>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | choose allow rules for calls that prompt | [`Policy::choose_allow_rules`] |
//! | make a deny rule for a refused call | [`Policy::deny_rule`] |
//! | find dead and risky rules | [`Policy::audit`], [`Policy::removal`] |
//! | find the file of a scope | [`Locations::settings_path`], [`Locations::instruction_file`] |
//! | weigh the instructions | [`Locations::always_loaded`], [`crate::estimate_tokens`] |
//! | change a file | [`crate::edit`] |

mod audit;
mod bash;
mod call;
mod close;
mod command_pattern;
mod delegate;
mod instructions;
mod judge;
mod links;
mod locations;
mod mode;
mod open;
mod outline;
mod path_pattern;
pub(crate) mod paths;
mod policy;
mod profile;
mod rule;
mod settings;

pub use call::Call;
pub use delegate::DelegateFile;
pub(crate) use delegate::entry as front_matter_entry;
pub use instructions::InstructionFile;
pub use links::link_at;
pub use locations::Locations;
pub use mode::{Mode, UnknownMode};
pub use open::Prompt;
pub use outline::Outline;
pub use policy::Policy;
pub use profile::WorkMode;
pub use rule::check_rule;
pub use settings::SettingsFile;
pub(crate) use settings::validate as validate_settings;
