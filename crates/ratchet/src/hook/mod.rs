//! The ledger's side of the hook: what it is told to do, and how it gets into a client's settings.

mod form;
mod install;

use std::path::PathBuf;

use failstream_hook::{Compiled, Home, Lesson, Rule, Trial};
use serde::{Deserialize, Serialize};

pub use form::HookForm;
pub use install::Installation;

use crate::ledger::{Decided, Standing};
use crate::template::{Origin, Template};

/// The agent of a decision that holds for all.
pub const ANY_AGENT: &str = "any";

/// A lesson that the hook gives, in the place of an instruction. The ledger stores it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HookLesson {
    pub text: String,
    /// The call is stopped once. Otherwise the lesson is given after it has failed.
    pub stops: bool,
    /// The checkouts that it holds in. None of them stands for every project.
    pub folders: Vec<PathBuf>,
    pub is_trial: bool,
}

impl Decided {
    pub fn trial_of(rule: Rule) -> Self {
        let origin = Origin::new(Template::RuleTrial, rule.name().to_owned(), None);
        Self::without_evidence(
            rule.name().to_owned(),
            ANY_AGENT,
            format!("A trial of the rule `{}`", rule.name()),
            origin,
        )
    }

    pub fn is_trial(&self) -> bool {
        self.origin.template == Template::RuleTrial || self.change.hook.as_ref().is_some_and(|it| it.is_trial)
    }

    /// Whether it lives in the hook's own file, and in none of the agent's.
    pub fn is_in_hook(&self) -> bool {
        self.is_trial() || self.change.hook.is_some()
    }
}

fn compile(standing: &[Standing]) -> Compiled {
    let mut compiled = Compiled::default();
    for Standing { proposal, at, .. } in standing.iter().filter(|it| it.edits.is_some()) {
        let (id, accepted_at) = (proposal.id.clone(), at.as_microsecond());
        if proposal.origin.template == Template::RuleTrial {
            compiled.trials.push(Trial { source: id, seed: accepted_at });
        } else if let Some((lesson, (triggers, sign))) =
            proposal.change.hook.clone().zip(form::watch_for(&proposal.origin))
        {
            let (HookLesson { text, stops, folders, is_trial }, agent) = (lesson, proposal.agent.clone());
            compiled.lessons.push(Lesson { id, accepted_at, agent, folders, text, triggers, sign, stops, is_trial });
        }
    }
    compiled
}

pub(crate) fn is_current(home: &Home, standing: &[Standing]) -> bool {
    home.compiled().is_ok_and(|found| found == compile(standing))
}

/// Brings the hook's files into line with the decisions. The caller holds the ledger's lock.
pub(crate) fn publish(home: &Home, standing: &[Standing]) -> failstream_hook::Result<()> {
    let mut waiting = home.waiting();
    waiting.retain(|id| standing.iter().all(|it| it.proposal.id != *id));
    // A wrong count of proposals must not fail a decision.
    let _ = home.set_waiting(&waiting);
    if is_current(home, standing) { Ok(()) } else { home.set_compiled(&compile(standing)) }
}
