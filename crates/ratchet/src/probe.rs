//! What a judgement read from this machine, so that a later command can tell whether it still holds.

use std::collections::BTreeMap;

use failstream_model::digest;
use serde::{Deserialize, Serialize};

/// A question to the disk that depends on the calls. All else is read for every project alike.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Probe {
    /// Whether a path in the project exists.
    Exists(String),
    /// What defines a type of delegate.
    Delegate(String),
    /// Where a path leads, if it is a symbolic link.
    Link(String),
}

pub(crate) type Answers = BTreeMap<Probe, Option<String>>;

/// It holds the questions, which come from the stored calls, and only a hash of what the files said.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Witness {
    pub probes: Vec<Probe>,
    digest: i64,
}

impl Witness {
    pub(crate) fn new(configuration: &str, answers: Answers) -> Self {
        let found: Vec<_> = answers.iter().filter(|(_, answer)| answer.is_some()).collect();
        Self { digest: digest(&format!("{configuration}\n{found:?}")), probes: answers.into_keys().collect() }
    }
}
