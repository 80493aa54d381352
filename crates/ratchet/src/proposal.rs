//! A proposed change, as the Principal sees it.

use std::collections::BTreeSet;

use failstream_model::digest;
use serde::{Deserialize, Serialize, Serializer};

use crate::change::{Change, RuleAction};
use crate::evidence::{self, Evidence, Incident, Savings};
use crate::replay::Replay;
use crate::template::Class;
pub use crate::template::{Kind, Origin};

/// Whether the client enforces a change, or the model is only told.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Force {
    Binds,
    Advises,
}

/// A proposal's words, before it has a project and evidence.
#[derive(Debug)]
pub(crate) struct Draft {
    pub title: String,
    pub change: Change,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proposal {
    pub id: String,
    pub kind: Kind,
    pub agent: String,
    pub project: String,
    pub title: String,
    #[serde(flatten)]
    pub change: Change,
    /// Where `accept` writes by default, relative to the project when inside it.
    pub files: Vec<String>,
    pub force: Force,
    pub loosens: bool,
    /// The part of the harness that it mends.
    pub layer: String,
    pub notes: Vec<String>,
    /// The id of the proposal that answers the same boundary the other way.
    pub alternative: Option<String>,
    pub evidence: Evidence,
    pub saves: Savings,
    /// Some of the prompts that it saves are inferred from the rules, and not in the log.
    pub is_estimate: bool,
    pub replay: Option<Replay>,
    #[serde(skip_serializing)]
    pub origin: Origin,
    #[serde(skip_serializing)]
    pub(crate) refused_calls: BTreeSet<String>,
    #[serde(skip_serializing)]
    pub(crate) worth: u64,
}

impl Proposal {
    /// With the fields that users are not shown.
    pub(crate) fn serialize_whole<S: Serializer>(proposals: &[Self], serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Whole<'a> {
            #[serde(flatten)]
            shown: &'a Proposal,
            origin: &'a Origin,
            refused_calls: &'a BTreeSet<String>,
            worth: u64,
        }
        let whole = proposals.iter().map(|it| Whole {
            shown: it,
            origin: &it.origin,
            refused_calls: &it.refused_calls,
            worth: it.worth,
        });
        serializer.collect_seq(whole)
    }

    /// The category of failure that it answers.
    pub fn category(&self) -> Option<&'static str> {
        self.origin.class().category
    }

    pub(crate) fn answers_refusals(&self) -> bool {
        matches!(self.kind, Kind::Open | Kind::Close)
    }
}

impl Draft {
    pub(crate) fn advice(title: String, instruction: String) -> Self {
        Self { title, change: Change { instruction: Some(instruction), ..Change::default() }, notes: Vec::new() }
    }

    pub(crate) fn propose(self, agent: &str, project: &str, origin: Origin, incidents: &[&Incident]) -> Proposal {
        let Class { kind, layer, .. } = origin.class();
        let key = format!("{agent}\n{project}\n{kind}\n{}\n{}", origin.name(), origin.subject);
        let binds = !self.change.rules.is_empty() || self.change.setting.is_some() || self.change.stop_hook.is_some();
        Proposal {
            id: format!("p-{:012x}", digest(&key).cast_unsigned() >> 16),
            kind,
            agent: agent.to_owned(),
            project: project.to_owned(),
            title: self.title,
            files: Vec::new(),
            force: if binds { Force::Binds } else { Force::Advises },
            loosens: self.change.rule_action == Some(RuleAction::Allow),
            layer: layer.to_owned(),
            change: self.change,
            notes: self.notes,
            alternative: None,
            evidence: Evidence::of(incidents),
            saves: Savings::of(incidents),
            is_estimate: false,
            replay: None,
            origin,
            refused_calls: incidents
                .iter()
                .filter(|it| it.call.outcome == "denied")
                .map(|it| it.call.call_id.clone())
                .collect(),
            worth: evidence::worth(incidents),
        }
    }
}
