//! The safe allow rules for a call that asks. A rule takes its commands out of the sandbox, and
//! admits any further arguments, so fewer are safe than in Claude Code.

use super::call::Shape;
use super::rule::Rule;
use super::{Call, Fate, Mode, Policy};
use crate::choice::{Candidate, Candidates, Openable, Wording, for_each_gap};
use crate::programs::{safe_form, spelled};
use crate::{Cause, Choice, Decision, Gap, Hazard, Obstacle, RuleError};

/// A call that asked, in the mode that it ran in.
pub type Prompt<'a> = crate::Prompt<'a, Call, Mode>;

impl Policy {
    /// The narrowest safe rules that remove the most prompts, each needed in at least `min_sessions` sessions.
    pub fn choose_allow_rules(&self, prompts: &[Prompt], min_sessions: usize) -> Choice {
        self.choose(prompts, min_sessions)
    }
}

impl Openable for Policy {
    type Call = Call;
    type Mode = Mode;

    fn allows(&self, prompt: &Prompt) -> bool {
        matches!(self.decide(prompt.call, prompt.mode).decision, Fate::Allow | Fate::Sandboxed)
    }

    fn candidates(&self, prompt: &Prompt) -> Candidates {
        let verdict = self.decide(prompt.call, prompt.mode);
        match (self.faults().next(), verdict.rule) {
            (Some(fault), _) => Err((fault, Obstacle::UnreadableRules)),
            (_, Some(rule)) => Err((rule, Obstacle::Restricted)),
            _ if verdict.uncovered.is_empty() => {
                Err((String::new(), Obstacle::Shape("a request to leave the sandbox that the approval policy refuses")))
            }
            _ => for_each_gap(&verdict.uncovered, |gap| for_gap(prompt.call, gap)),
        }
    }

    fn opened<'a>(&self, rules: impl IntoIterator<Item = &'a String>) -> Result<Self, RuleError> {
        self.with_rules(Decision::Allow, rules)
    }
}

fn for_gap(call: &Call, gap: &Gap) -> Result<Candidate, Obstacle> {
    let words = match (gap.cause, &call.shape) {
        (Cause::Unchecked(shape), _) => return Err(Obstacle::Shape(shape)),
        (_, Shape::Commands(commands)) => gap.command.and_then(|index| commands.get(index)),
        _ => None,
    };
    let words: Vec<&str> = words.ok_or(Hazard::Unknown)?.iter().map(String::as_str).collect();
    let form = safe_form(&words)?;
    if form.works_on_files {
        return Err(Obstacle::AnyFile);
    }
    let stem = form.open_stem(&words).ok_or(Obstacle::OnlyExact)?;
    if call.is_batch {
        return Err(Obstacle::MayNotPrompt);
    }
    let wording = |words: &[&str]| {
        let rule = Rule::for_words(words, Decision::Allow).to_string();
        let name = spelled(words)?;
        Some(Wording { rule, lets_through: form.with_any_arguments(&name), name: Some(name) })
    };
    Ok(Candidate { part: gap.part.clone(), widest: wording(stem).ok_or(Hazard::NotPlain)?, exact: wording(&words) })
}
