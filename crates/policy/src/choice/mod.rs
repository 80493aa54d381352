//! Chooses the narrowest safe allow rules that remove the most prompts.

mod lazy;
mod selection;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::{Gap, Hazard, RuleError};
pub(crate) use lazy::Lazy;
use selection::Pool;

/// A call that the person approved, or that nobody was there to grant. Leave out what a person refused.
#[derive(Debug)]
pub struct Prompt<'a, Call, Mode> {
    /// The call.
    pub call: &'a Call,
    /// The mode that it ran in.
    pub mode: Mode,
    /// Any text that tells sessions apart.
    pub session: &'a str,
    /// How many prompts it stands for.
    pub weight: u64,
    /// The log shows the prompt, rather than the matcher inferring it. Skills, documentation hosts and
    /// read-only commands with rare options may pass without one, so they get a rule only on such evidence.
    pub observed: bool,
}

/// The allow rules for some prompts. Indexes point into the prompts that were given.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Choice {
    /// The most valuable first. Any leading part of the list is a good choice of that size.
    pub rules: Vec<Opening>,
    /// The calls that still ask under all these rules. Those that the policy already allows are in neither list.
    pub uncured: Vec<Uncured>,
}

/// One allow rule to add.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Opening {
    /// In the client's syntax.
    pub rule: String,
    /// What a person calls it: the rule itself, or the words of its command.
    pub name: String,
    /// The calls that stop asking once this rule joins those before it. Empty for a rule that is of
    /// use only together with a later one.
    pub cures: Vec<usize>,
    /// All the cured calls that need this rule, whichever rule completes them.
    pub evidence: Vec<usize>,
    /// The positions of the earlier rules that some of `cures` need as well.
    pub needs: Vec<usize>,
    /// What else the rule lets through, in a sentence or two.
    pub lets_through: String,
}

/// A call that no safe rule cures.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Uncured {
    /// Which call.
    pub index: usize,
    /// The command, path, host or tool that stands in the way. It is text from the log: never put it in an instruction.
    pub part: String,
    /// Why. Its text holds nothing from the log, so calls can be grouped by it.
    pub reason: Obstacle,
}

/// Why no rule is proposed for a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, thiserror::Error)]
#[serde(tag = "kind", content = "detail", rename_all = "snake_case")]
pub enum Obstacle {
    /// An allow rule cannot override it.
    #[error("an ask or deny rule covers it")]
    Restricted,
    /// A stricter rule might stand in it.
    #[error("a rules file cannot be read")]
    UnreadableRules,
    /// `allowManagedPermissionRulesOnly` is set.
    #[error("the managed settings permit no other allow rules")]
    ManagedOnly,
    /// The client asks about this shape whichever programs are allowed.
    #[error("no rule settles {0}")]
    Shape(&'static str),
    /// A rule would work, but would not be safe.
    #[error("no rule is safe: {0}")]
    Unsafe(#[from] Hazard),
    /// A prefix rule admits any further arguments.
    #[error("only the exact command would be safe, and a Codex rule also admits further arguments")]
    OnlyExact,
    /// Such as `cat` or `touch`.
    #[error("it works on the files that it is given, and a rule would open every file to it")]
    AnyFile,
    /// Such as `.git` or `.claude`.
    #[error("it writes to a protected path, which no rule unlocks")]
    ProtectedPath,
    /// Rules for editing are not proposed.
    #[error("it writes a file; inside the project, the mode acceptEdits covers that")]
    Write,
    /// The folder is too wide, hidden, or the system's.
    #[error("it reads outside the project, in a folder that is too wide or too private to open")]
    Outside,
    /// A command that never prompts alone gets no rule.
    #[error("a harmless command in it asks only because the line holds a variable, a here-document or the like")]
    ElaborateLine,
    /// See [`Prompt::observed`].
    #[error("the log does not show that it prompts")]
    MayNotPrompt,
    /// A safe rule exists, but too few sessions needed it.
    #[error("it was seen in too few sessions")]
    TooFewSessions,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Wording {
    pub rule: String,
    pub lets_through: String,
    /// Where the rule itself is too long for a title.
    pub name: Option<String>,
}

impl Wording {
    pub fn new(rule: String, lets_through: String) -> Self {
        Self { rule, lets_through, name: None }
    }
}

/// The safe rules that would close one gap.
#[derive(Debug, Clone)]
pub(crate) struct Candidate {
    pub part: String,
    pub widest: Wording,
    /// The command just as it was written, if that is narrower than `widest` and the words are plain.
    pub exact: Option<Wording>,
}

/// A rule for each gap, or the weightiest obstacle with the part that raises it.
pub(crate) type Candidates = Result<Vec<Candidate>, (String, Obstacle)>;

pub(crate) fn for_each_gap(gaps: &[Gap], candidate: impl Fn(&Gap) -> Result<Candidate, Obstacle>) -> Candidates {
    let mut found = Vec::new();
    let mut obstacles = Vec::new();
    for gap in gaps {
        match candidate(gap) {
            Ok(candidate) => found.push(candidate),
            Err(obstacle) => obstacles.push((gap, obstacle)),
        }
    }
    let weightiest = obstacles.into_iter().min_by_key(|(_, obstacle)| *obstacle);
    weightiest.map_or(Ok(found), |(gap, obstacle)| Err((gap.part.clone(), obstacle)))
}

/// An agent's rules, as far as choosing more of them needs to know.
pub(crate) trait Openable: Clone {
    type Call;
    type Mode;

    fn allows(&self, prompt: &Prompt<Self::Call, Self::Mode>) -> bool;

    /// For a call that is not allowed.
    fn candidates(&self, prompt: &Prompt<Self::Call, Self::Mode>) -> Candidates;

    fn opened<'a>(&self, rules: impl IntoIterator<Item = &'a String>) -> Result<Self, RuleError>;

    /// Chooses allow rules together, since a compound command needs every part covered. Each rule is
    /// needed in at least `min_sessions` sessions, and every cure is confirmed by the matcher.
    fn choose(&self, prompts: &[Prompt<Self::Call, Self::Mode>], min_sessions: usize) -> Choice {
        let mut choice = Choice::default();
        let mut pool = Pool::default();
        for (index, prompt) in prompts.iter().enumerate().filter(|(_, prompt)| !self.allows(prompt)) {
            match self.candidates(prompt) {
                Ok(candidates) => pool.add(index, prompt, candidates),
                Err((part, reason)) => choice.uncured.push(Uncured { index, part, reason }),
            }
        }
        let selection = pool.select(min_sessions);
        choice.rules = selection.rules;
        self.confirm(prompts, selection.needs, &mut choice);
        let unsupported = selection.unsupported.into_iter();
        choice.uncured.extend(unsupported.map(|(index, part)| Uncured {
            index,
            part,
            reason: Obstacle::TooFewSessions,
        }));
        self.credit_side_effects(prompts, &mut choice);
        choice.uncured.sort_by_key(|uncured| uncured.index);
        choice
    }

    /// Credits each call to the last rule that it needs, if the matcher agrees, and drops rules left without evidence.
    fn confirm(
        &self,
        prompts: &[Prompt<Self::Call, Self::Mode>],
        needs: BTreeMap<usize, BTreeSet<usize>>,
        choice: &mut Choice,
    ) {
        let mut confirmed = Vec::new();
        for (index, positions) in needs {
            let prompt = &prompts[index];
            let opened = self.opened(positions.iter().map(|&position| &choice.rules[position].rule));
            if opened.is_ok_and(|policy| policy.allows(prompt)) {
                confirmed.push((index, positions));
            } else {
                let part = self.candidates(prompt).into_iter().flatten().next().map(|it| it.part).unwrap_or_default();
                choice.uncured.push(Uncured { index, part, reason: Obstacle::Shape("the way that it is written") });
            }
        }
        let kept: BTreeSet<usize> = confirmed.iter().flat_map(|(_, positions)| positions).copied().collect();
        choice.rules = kept.iter().map(|&position| choice.rules[position].clone()).collect();
        for (index, positions) in confirmed {
            let mut positions: Vec<usize> =
                positions.into_iter().map(|position| kept.range(..position).count()).collect();
            positions.iter().for_each(|&position| choice.rules[position].evidence.push(index));
            let Some(last) = positions.pop().map(|position| &mut choice.rules[position]) else { continue };
            last.cures.push(index);
            last.needs.extend(positions);
            last.needs.sort_unstable();
            last.needs.dedup();
        }
    }

    /// A rule also cures calls that gave no evidence for it, such as one with an option that is never proposed.
    fn credit_side_effects(&self, prompts: &[Prompt<Self::Call, Self::Mode>], choice: &mut Choice) {
        let mut stages = vec![self.clone()];
        for opening in &choice.rules {
            let Some(Ok(next)) = stages.last().map(|policy| policy.opened([&opening.rule])) else {
                return;
            };
            stages.push(next);
        }
        choice.uncured.retain(|uncured| {
            let prompt = &prompts[uncured.index];
            let is_cured = stages.last().is_some_and(|policy| policy.allows(prompt));
            if is_cured {
                let position = stages[1..].partition_point(|policy| !policy.allows(prompt));
                choice.rules[position].cures.push(uncured.index);
                choice.rules[position].evidence.push(uncured.index);
            }
            !is_cured
        });
        for opening in &mut choice.rules {
            opening.cures.sort_unstable();
            opening.evidence.sort_unstable();
        }
    }
}
