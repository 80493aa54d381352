//! What a matcher answers, whichever agent's rules it follows.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// What happens to a call; also the list that a rule stands in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// It runs without a prompt.
    Allow,
    /// The person is asked.
    Ask,
    /// It is refused.
    Deny,
}

impl Decision {
    pub(crate) const ALL: [Self; 3] = [Self::Allow, Self::Ask, Self::Deny];

    /// The key of the list in a settings file.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

/// A rule that the client would drop, or that can match no call.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the rule {rule:?} has no effect: {reason}")]
pub struct RuleError {
    /// As it was given.
    pub rule: String,
    /// What is wrong with it.
    pub reason: &'static str,
}

/// What the client does with a call, and why.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Verdict<D = Decision> {
    /// Whether the call runs, asks or is refused.
    pub decision: D,
    /// The rule that decided; the first, when several allow the parts of one command.
    pub rule: Option<String>,
    /// The file that holds `rule`. `None` for a rule added in memory.
    pub file: Option<PathBuf>,
    /// In words. It quotes the call, so it must not become an instruction.
    pub reason: String,
    /// What makes the client ask. Also filled when the mode refuses instead of asking.
    pub uncovered: Vec<Gap>,
}

/// One part of a call that is not covered.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Gap {
    /// A simple command, a path, a host or a tool.
    pub part: String,
    /// Why it is not covered.
    #[serde(flatten)]
    pub cause: Cause,
    /// Which simple command of the line has no rule.
    #[serde(skip)]
    pub(crate) command: Option<usize>,
}

/// Why a part of a call makes the client ask.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(tag = "cause", content = "detail", rename_all = "snake_case")]
pub enum Cause {
    /// An allow rule would cover it.
    NoRule,
    /// It would pass alone, but the client waives rules only in a line of plain words, pipes and lists.
    ElaborateLine,
    /// An ask rule matches it.
    AskRule,
    /// It reads a path outside the working folders.
    ReadOutside,
    /// It writes a path that neither a rule nor the mode opens.
    Write,
    /// It writes a path that no rule can open.
    ProtectedPath,
    /// The client asks about this shape whichever programs are allowed, or its answer cannot be told.
    Unchecked(&'static str),
}

impl Gap {
    pub(crate) fn new(part: impl Into<String>, cause: Cause) -> Self {
        Self { part: part.into(), cause, command: None }
    }

    /// The first few gaps, in words.
    pub(crate) fn summary(gaps: &[Self]) -> String {
        gaps.iter().take(8).map(Self::to_string).collect::<Vec<_>>().join("; ")
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        const MAX_CHARS: usize = 120;
        let printable = self.part.chars().map(|c| if c.is_control() { ' ' } else { c });
        let mut part: String = printable.take(MAX_CHARS).collect();
        if self.part.chars().nth(MAX_CHARS).is_some() {
            part.push('…');
        }
        match self.cause {
            Cause::NoRule => write!(formatter, "no rule allows `{part}`"),
            Cause::ElaborateLine => {
                write!(formatter, "`{part}` needs a rule, as its line holds more than plain commands")
            }
            Cause::AskRule => write!(formatter, "an ask rule covers `{part}`"),
            Cause::ReadOutside => write!(formatter, "`{part}` is outside the working folders"),
            Cause::Write => write!(formatter, "no rule allows writing `{part}`"),
            Cause::ProtectedPath => write!(formatter, "`{part}` is a protected path"),
            Cause::Unchecked(shape) => write!(formatter, "no rule settles {shape}: `{part}`"),
        }
    }
}
