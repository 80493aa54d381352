//! The safe allow rules for a command that asks.

use super::{Command, CommandRules};
use crate::choice::{Candidate, Candidates, Openable, Wording, for_each_gap};
use crate::programs::{safe_form, spelled};
use crate::words::{is_number, listed};
use crate::{Cause, Decision, Gap, Hazard, Obstacle, Prompt, RuleError};

impl<P: CommandRules> Openable for P {
    type Call = Command;
    type Mode = ();

    fn allows(&self, prompt: &Prompt<Command, ()>) -> bool {
        self.decide(prompt.call).decision == Decision::Allow
    }

    fn candidates(&self, prompt: &Prompt<Command, ()>) -> Candidates {
        let verdict = self.decide(prompt.call);
        match self.faults().pop() {
            Some(fault) => Err((fault, Obstacle::UnreadableRules)),
            None if verdict.uncovered.is_empty() => Err((verdict.rule.unwrap_or_default(), Obstacle::Restricted)),
            None => for_each_gap(&verdict.uncovered, |gap| for_gap(self, gap)),
        }
    }

    fn opened<'a>(&self, rules: impl IntoIterator<Item = &'a String>) -> Result<Self, RuleError> {
        self.with_rules(Decision::Allow, rules)
    }
}

fn for_gap<P: CommandRules>(policy: &P, gap: &Gap) -> Result<Candidate, Obstacle> {
    match gap.cause {
        Cause::NoRule => {}
        Cause::Unchecked(shape) => return Err(Obstacle::Shape(shape)),
        Cause::ReadOutside => return Err(Obstacle::Outside),
        _ => return Err(Obstacle::Restricted),
    }
    let command = failstream_shell::split(&gap.part).and_then(|all| all.into_iter().next()).ok_or(Hazard::NotPlain)?;
    let words: Vec<&str> = command.assignments.iter().chain(&command.words).map(String::as_str).collect();
    if words.first().is_some_and(|program| listed("cd pushd popd", program)) {
        return Err(Obstacle::Shape("a change of folder"));
    }
    if !command.writes_to.is_empty() {
        return Err(Obstacle::Shape("a redirection"));
    }
    let form = safe_form(&words)?;
    let wording = |words: &[&str], is_prefix| {
        let name = spelled(words).ok_or(Hazard::NotPlain)?;
        let rule = P::rule_for(&name, is_prefix);
        let lets_through = match is_prefix {
            true => form.with_any_arguments(&name) + P::ALSO_ALLOWS,
            false => format!("Only `{name}`, just as it is written. {}", form.effect).trim_end().to_owned(),
        };
        let wording = Wording { rule, lets_through, name: Some(name) };
        if policy.would_override(&wording.rule) { Err(Obstacle::Restricted) } else { Ok(wording) }
    };
    let (stem, exact) = (form.open_stem(&words), wording(&words, false));
    let part = gap.part.clone();
    // No rule of these clients can keep such a program to the project's files, unless it names none.
    if form.works_on_files {
        let arguments = &words[stem.map_or(0, <[_]>::len)..];
        let is_option = |word: &&str| is_number(word) || (word.starts_with('-') && !word.contains(['=', '/']));
        return if arguments.iter().all(is_option) {
            Ok(Candidate { part, widest: exact?, exact: None })
        } else {
            Err(Obstacle::AnyFile)
        };
    }
    match stem.map(|stem| wording(stem, true)) {
        // With `2>&1` in its text, a command does not match the rule for its words alone.
        Some(Ok(widest)) => Ok(Candidate { part, widest, exact: exact.ok().filter(|_| words.join(" ") == gap.part) }),
        _ => Ok(Candidate { part, widest: exact?, exact: None }),
    }
}
