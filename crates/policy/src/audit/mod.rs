//! What an audit of any agent's rules reports.

mod listed;

use std::path::{Path, PathBuf};

pub(crate) use listed::{Listed, audit};
use serde::Serialize;

use crate::{Decision, Scope};

/// A longer command is unlikely to come again.
pub(crate) const MAX_REUSABLE_BYTES: usize = 200;
pub(crate) const ONE_OFF: &str = "it spells out one command that is unlikely to come again";
pub(crate) const HOLDS_SECRET: &str = "it holds what looks like a secret; remove the rule and replace the secret";
pub(crate) const ANY_PROGRAM: &str = "it lets the agent run any program without asking";
pub(crate) const UNUSED: &str = "none of the recorded calls needed it";

/// What is wrong. A rule is reported once, under the first kind that fits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AuditKind {
    /// The client ignores the file, or all its allow rules, without saying so.
    IgnoredFile,
    /// The rule's text holds a secret.
    Secret,
    /// The rule can match no call.
    Dead,
    /// An allow rule leaves open which program runs.
    AnyProgram,
    /// Another rule means the same.
    Duplicate,
    /// A wider or stricter rule decides every call that this one matches.
    Shadowed,
    /// An allow rule is a scrap of shell syntax, or a command that will not come again.
    Junk,
    /// None of the given calls matched this allow rule.
    Unused,
}

/// One finding of an audit. It holds no secret, so it can be shown and stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct AuditItem {
    /// What is wrong.
    pub kind: AuditKind,
    /// As written, except that a rule with a secret is only `Tool(…)` or `…`. `None` for a whole file.
    pub rule: Option<String>,
    /// The list that the rule stands in.
    pub list: Option<Decision>,
    /// Its place among the rules of that list, from 0.
    pub position: Option<usize>,
    /// The settings file.
    pub file: PathBuf,
    /// The file's scope.
    pub scope: Scope,
    /// Why it is reported.
    pub reason: String,
    /// Removing it lets nothing more through, and loses no restriction that someone intended.
    pub safe_to_remove: bool,
}

impl AuditItem {
    pub(crate) fn ignored_file(file: &Path, scope: Scope, reason: String) -> Self {
        let (kind, file) = (AuditKind::IgnoredFile, file.to_owned());
        Self { kind, rule: None, list: None, position: None, file, scope, reason, safe_to_remove: false }
    }
}
