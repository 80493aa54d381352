//! What a report holds. These are the fields of `report.json`.

mod choice;

use std::collections::HashMap;
use std::path::Path;

use failstream_ratchet::{Effect, Harness, PromptsWithoutRule, Proposal};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::bill::{Context, Spend};
use crate::plots::PlotData;
pub(crate) use choice::in_turns;

#[derive(Debug, Serialize)]
pub struct Report {
    pub filters: Filters,
    pub totals: Totals,
    pub spend: Spend,
    pub proposals: Vec<Proposal>,
    pub effects: Vec<Effect>,
    pub incurable_prompts: Vec<PromptsWithoutRule>,
    pub categories: Vec<Category>,
    pub outcomes: Vec<Outcome>,
    pub projects: Vec<Project>,
    pub harness: Vec<Harness>,
    pub classifiers: Vec<Classifier>,
    pub findings: Vec<Finding>,
    pub is_anonymized: bool,
    /// By proposal.
    #[serde(skip)]
    pub previews: HashMap<String, Preview>,
    #[serde(skip)]
    pub plot_data: PlotData,
}

/// What accepting a proposal would write, and the command that does it.
#[derive(Debug)]
pub struct Preview {
    /// None where there is no file to write.
    pub diff: Option<String>,
    pub command: String,
    /// The project is on another machine, so the command prints the change.
    pub is_patch: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Filters {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub project: Option<String>,
    pub agent: Option<String>,
    /// Each as `KEY=VALUE`.
    pub tags: Vec<String>,
}

impl Filters {
    /// By the names of their flags.
    pub fn given(&self) -> impl Iterator<Item = (&'static str, String)> {
        let [since, until] = [self.since, self.until].map(|time| time.map(|time| time.to_string()));
        let all =
            [("since", since), ("until", until), ("project", self.project.clone()), ("agent", self.agent.clone())];
        let tags = self.tags.iter().map(|tag| ("tag", tag.clone()));
        all.into_iter().filter_map(|(name, value)| Some((name, value?))).chain(tags)
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    pub sessions: u64,
    pub projects: u64,
    pub calls: u64,
    pub calls_with_outcome: u64,
    pub first_call_at: Option<Timestamp>,
    pub last_call_at: Option<Timestamp>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Category {
    pub category: String,
    pub findings: u64,
    pub affected: u64,
    pub observable: u64,
    /// What `affected` and `observable` count: calls or threads.
    pub unit: String,
    #[serde(flatten)]
    pub cost: Cost,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Cost {
    pub cost_steps: Option<i64>,
    pub cost_seconds: Option<i64>,
    pub cost_tokens: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub outcome: String,
    pub cause: Option<String>,
    pub calls: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Project {
    pub project: Option<String>,
    pub sessions: u64,
    pub calls: u64,
    pub calls_with_outcome: u64,
    pub failed_calls: u64,
    pub findings: u64,
}

#[derive(Debug, Serialize)]
pub struct Classifier {
    pub classifier: String,
    pub version: u32,
    pub is_harmless: bool,
    pub findings: u64,
}

impl Report {
    pub(crate) fn is_harmless(&self, finding: &Finding) -> bool {
        self.classifiers.iter().any(|it| it.is_harmless && it.classifier == finding.classifier)
    }

    /// The costliest first, but the harmless last.
    pub(crate) fn findings_of(&self, category: &str) -> Vec<&Finding> {
        let mut findings: Vec<_> = self.findings.iter().filter(|it| it.category == category).collect();
        findings.sort_by_cached_key(|it| self.is_harmless(it));
        findings
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Finding {
    pub finding_id: String,
    pub category: String,
    pub classifier: String,
    pub classifier_version: u32,
    pub layer: Option<String>,
    pub is_experimental: bool,
    pub session_id: String,
    pub agent: String,
    pub project: Option<String>,
    pub started_at: Option<Timestamp>,
    pub summary: Option<String>,
    pub sessions: u64,
    pub calls: u64,
    #[serde(flatten)]
    pub cost: Cost,
    pub source_path: Option<String>,
    pub source_line: Option<u64>,
    #[serde(default)]
    pub evidence: Vec<CallLine>,
}

/// A call, and where it stands in the logs.
#[derive(Debug, Serialize, Deserialize)]
pub struct CallLine {
    pub call_id: String,
    pub session_id: String,
    pub started_at: Option<Timestamp>,
    pub tool: String,
    #[serde(skip_serializing)]
    pub action: String,
    pub target: Option<String>,
    pub outcome: String,
    pub cause: Option<String>,
    pub error: Option<String>,
    pub source_path: Option<String>,
    pub source_line: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Session {
    pub session_id: String,
    pub agent: String,
    pub project: Option<String>,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    #[serde(default)]
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub calls: Vec<CallLine>,
    #[serde(default)]
    pub context: Context,
}

impl Report {
    /// Shortens the paths of logs below `folder`, so that the report can be moved along with them.
    pub fn relate_paths_to(&mut self, folder: &Path) {
        let examples = self.proposals.iter_mut().flat_map(|proposal| {
            let replayed = proposal.replay.iter_mut().map(|replay| &mut replay.examples);
            let replayed = replayed.flat_map(|it| it.successes_blocked.iter_mut().chain(&mut it.refusals_allowed));
            proposal.evidence.examples.iter_mut().chain(replayed)
        });
        let incurable = self.incurable_prompts.iter_mut().map(|it| &mut it.example);
        let examples = examples.chain(incurable).map(|example| &mut example.source_path);
        let findings = self.findings.iter_mut().flat_map(|finding| {
            finding.evidence.iter_mut().map(|call| &mut call.source_path).chain([&mut finding.source_path])
        });
        for path in examples.chain(findings).flatten() {
            if let Ok(relative) = Path::new(path).strip_prefix(folder) {
                *path = relative.to_string_lossy().into_owned();
            }
        }
    }
}
