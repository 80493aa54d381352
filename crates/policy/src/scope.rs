//! Whose configuration a file is.

use serde::Serialize;

/// Where a settings file stands, highest precedence first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// The machine's, set by an administrator.
    Managed,
    /// Given with `--settings`.
    CommandLine,
    /// One person's, for one repository.
    Local,
    /// The team's, checked in.
    Project,
    /// One person's, for every project.
    User,
}
