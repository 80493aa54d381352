//! A proposed change, as the Principal sees it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize, Serializer};

use crate::change::{Change, RuleAction};
use crate::evidence::{self, Evidence, Incident, Savings};
use crate::hook::HookForm;
use crate::lesson::{Confidence, Support};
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProposalScope {
    Project,
    /// A lesson for all of the person's projects.
    User,
}

/// A lesson for all projects has none.
pub(crate) mod null_if_empty {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(project: &str, serializer: S) -> Result<S::Ok, S::Error> {
        Some(project).filter(|it| !it.is_empty()).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
        Ok(Option::deserialize(deserializer)?.unwrap_or_default())
    }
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
    pub scope: ProposalScope,
    /// Empty for the scope `user`.
    #[serde(with = "null_if_empty")]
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
    /// The id under which it is decided together with related allow rules.
    pub group: Option<String>,
    /// Only of a lesson.
    pub confidence: Option<Confidence>,
    pub confidence_reason: Option<String>,
    /// How the hook would give it. None if it cannot.
    pub as_hook: Option<HookForm>,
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
    pub(crate) session_ids: BTreeSet<String>,
    /// Those whose sessions these are, as far as tags tell.
    #[serde(skip)]
    pub(crate) people: BTreeSet<String>,
    #[serde(skip_serializing)]
    pub(crate) worth: u64,
    #[serde(skip_serializing)]
    pub(crate) support: Support,
    /// The proposals that it stands for, if it is a group.
    #[serde(skip)]
    pub members: Vec<Proposal>,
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
            session_ids: &'a BTreeSet<String>,
            worth: u64,
            support: Support,
        }
        let whole = proposals.iter().map(|it| Whole {
            shown: it,
            origin: &it.origin,
            refused_calls: &it.refused_calls,
            session_ids: &it.session_ids,
            worth: it.worth,
            support: it.support,
        });
        serializer.collect_seq(whole)
    }

    /// The category of failure that it answers.
    pub fn category(&self) -> Option<&'static str> {
        self.origin.class().category
    }

    /// The ledger records the members of a group one by one, so that each can be undone and measured.
    pub fn parts(&self) -> &[Self] {
        if self.members.is_empty() { std::slice::from_ref(self) } else { &self.members }
    }

    /// Whether it is a line for the agent to read, which a person may put in their own words.
    pub fn takes_text(&self) -> bool {
        self.kind == Kind::Teach || (self.change.instruction.is_some() && self.change.script.is_none())
    }

    pub fn with_text(self, text: &str) -> Self {
        let (title, instruction) = (text.trim().to_owned(), Some(text.trim().to_owned()));
        let as_hook = self.as_hook.map(|form| HookForm { text: title.clone(), ..form });
        Self { title, as_hook, change: Change { instruction, ..self.change }, ..self }
    }

    pub(crate) fn has_enough_sessions(&self) -> bool {
        self.evidence.sessions >= self.support.min_sessions
    }

    /// A copy that rests on the calls of all `parts`.
    pub(crate) fn with_evidence_of(&self, parts: &[Self]) -> Self {
        Self {
            evidence: Evidence::sum(&Vec::from_iter(parts.iter().map(|it| &it.evidence))),
            saves: Savings::sum(&Vec::from_iter(parts.iter().map(|it| &it.saves))),
            worth: parts.iter().map(|it| it.worth).fold(0, u64::saturating_add),
            ..self.clone()
        }
        .met_by(parts.iter().flat_map(|it| &it.people).cloned().collect())
    }

    pub(crate) fn met_by(mut self, people: BTreeSet<String>) -> Self {
        self.evidence.people = Some(people.len() as u64).filter(|&count| count > 0);
        Self { people, ..self }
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
        let binds = !self.change.settings_edits().is_empty();
        Proposal {
            id: origin.proposal_id(agent, project),
            kind,
            agent: agent.to_owned(),
            scope: ProposalScope::Project,
            project: project.to_owned(),
            title: self.title,
            files: Vec::new(),
            force: if binds { Force::Binds } else { Force::Advises },
            loosens: self.change.rule_action == Some(RuleAction::Allow),
            layer: layer.to_owned(),
            change: self.change,
            notes: self.notes,
            alternative: None,
            group: None,
            confidence: None,
            confidence_reason: None,
            as_hook: None,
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
            session_ids: incidents.iter().map(|it| it.call.session_id.clone()).collect(),
            people: BTreeSet::new(),
            worth: evidence::worth(incidents),
            support: Support::default(),
            members: Vec::new(),
        }
    }
}
