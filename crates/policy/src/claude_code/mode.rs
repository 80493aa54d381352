//! Permission modes.

use std::str::FromStr;

/// What becomes of a call that no rule matches.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    /// It asks.
    #[default]
    Default,
    /// Edits inside the working folders pass; the rest asks.
    AcceptEdits,
    /// As the default, but every write asks.
    Plan,
    /// A classifier answers in the person's place. Its verdict cannot be told, so it counts as asking.
    Auto,
    /// It is refused.
    DontAsk,
    /// It passes.
    BypassPermissions,
}

/// A name that is no mode.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("unknown mode {0:?}; expected default, acceptEdits, plan, auto, dontAsk or bypassPermissions")]
pub struct UnknownMode(pub String);

impl FromStr for Mode {
    type Err = UnknownMode;

    fn from_str(name: &str) -> Result<Self, UnknownMode> {
        match name {
            "default" | "manual" => Ok(Self::Default),
            "acceptEdits" => Ok(Self::AcceptEdits),
            "plan" => Ok(Self::Plan),
            "auto" => Ok(Self::Auto),
            "dontAsk" => Ok(Self::DontAsk),
            "bypassPermissions" => Ok(Self::BypassPermissions),
            _ => Err(UnknownMode(name.to_owned())),
        }
    }
}
