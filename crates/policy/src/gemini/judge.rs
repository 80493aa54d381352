//! What the client does with one command. The whole line is matched first, and then each part.

use super::Policy;
use super::heuristics::{inner_script, is_dangerous, is_known_safe};
use super::policy::Entry;
use super::rule::{Flaw, Mode, Pattern, arguments};
use crate::claude_code::paths::{absolute, is_within};
use crate::commands::{Command, Part, Syntax, UNPARSED, asking, cannot_tell};
use crate::words::listed;
use crate::{Cause, Decision, Gap, Verdict};

/// The client asks about a script that lies deeper in other shells.
const MAX_DEPTH: usize = 5;

/// What is known of a line so far.
#[derive(Default)]
struct Findings<'a> {
    denied: Option<Verdict>,
    gaps: Vec<Gap>,
    /// The first rule that allows a part, or that asks about one.
    allowing: Option<&'a Entry>,
    asking: Option<&'a Entry>,
}

impl Policy {
    pub(super) fn judge(&self, command: &Command) -> Verdict {
        let mut found = Findings::default();
        self.look_at_line(command, 0, &mut found);
        let is_unknown = |entry: &Entry| entry.rule.regex.as_ref().is_err_and(|flaw| *flaw == Flaw::Unknown);
        match found.denied {
            Some(verdict) => verdict,
            None if !found.gaps.is_empty() => by(found.asking, asking(found.gaps)),
            None if self.in_force().any(|entry| entry.rule.decision != Decision::Allow && is_unknown(entry)) => {
                cannot_tell(&command.text, "a call beside a pattern that cannot be read")
            }
            None => {
                let reason = match found.allowing {
                    Some(_) => "rules allow every part",
                    None if self.mode == Mode::Yolo => "the mode yolo allows it",
                    None => "the client knows it to be safe",
                };
                by(found.allowing, plainly(Decision::Allow, reason.to_owned()))
            }
        }
    }

    fn in_force(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries.iter().map(|entry| &**entry).filter(|entry| entry.rule.is_about_commands(self.mode))
    }

    /// The rule of the highest rank, the first of equals, and its decision or else the mode's.
    fn ruling<'a>(&'a self, text: &str, command: &Command, found: &mut Findings<'a>) -> (Option<&'a Entry>, Decision) {
        let arguments = arguments(text, command.folder.as_deref());
        let entry = self.in_force().rev().filter(|it| it.rule.matches(&arguments)).max_by_key(|it| it.rule.rank);
        let decision = match (entry, self.mode) {
            (Some(entry), _) => entry.rule.decision,
            (None, Mode::Yolo) => Decision::Allow,
            (None, Mode::Plan) => Decision::Deny,
            (None, _) => Decision::Ask,
        };
        match decision {
            Decision::Allow => found.allowing = found.allowing.or(entry),
            Decision::Ask => found.asking = found.asking.or(entry),
            Decision::Deny => found.deny(entry, "denies it"),
        }
        (entry, decision)
    }

    fn look_at_line<'a>(&'a self, command: &Command, depth: usize, found: &mut Findings<'a>) {
        let (entry, decision) = self.ruling(&command.text, command, found);
        let has_pattern = entry.is_some_and(|entry| entry.rule.pattern != Pattern::Any);
        let mut unchecked = |shape| found.gaps.push(Gap::new(&command.text, Cause::Unchecked(shape)));
        let Some(syntax) = command.syntax.as_ref().filter(|syntax| !syntax.parts.is_empty()) else {
            return match self.mode {
                Mode::Yolo if has_pattern => {
                    found.deny(entry, "matches a line that does not parse, which yolo then denies")
                }
                Mode::Yolo => {}
                _ => unchecked(UNPARSED),
            };
        };
        if depth >= MAX_DEPTH {
            return unchecked("shells within shells");
        }
        self.downgrade(entry, syntax).into_iter().for_each(&mut unchecked);

        let words: Vec<&str> = syntax.parts.iter().flat_map(|part| &part.words).map(String::as_str).collect();
        let words = if syntax.parts[0].sets_variables { &[] } else { &words[..] };
        let folder = absolute(command.folder.as_deref().unwrap_or("."), &self.project);
        let is_inside =
            |path: &str| !path.starts_with('~') && is_within(&absolute(path, &folder), &absolute(&self.project, ""));
        let is_guarded = depth == 0 && !has_pattern && self.mode != Mode::Yolo;
        let is_whole = syntax.parts[0].text == command.text;
        if is_guarded && !is_inside(".") {
            found.gaps.push(Gap::new(&folder, Cause::ReadOutside));
        } else if is_guarded && is_dangerous(words) && (decision == Decision::Allow || !is_whole) {
            unchecked("a command that the client holds to be dangerous");
        } else if is_whole
            && is_guarded
            && !syntax.has_expansion
            && !syntax.has_substitution
            && is_known_safe(words, is_inside)
        {
            return;
        } else if decision == Decision::Ask && (has_pattern || (is_whole && !is_plain_wrapper(&syntax.parts[0]))) {
            found.gaps.push(gap(&command.text, entry));
        }

        for part in &syntax.parts {
            if part.text != command.text {
                self.look_at_part(part, command, decision == Decision::Ask, found);
            }
            if let Some(script) = inner_script(&part.words) {
                self.look_at_line(&Command::new(&script, command.folder.as_deref()), depth + 1, found);
            }
        }
    }

    /// A line that asks for want of a rule passes only if a rule with a pattern allows each part.
    fn look_at_part<'a>(&'a self, part: &Part, line: &Command, needs_pattern: bool, found: &mut Findings<'a>) {
        let (entry, decision) = self.ruling(&part.text, line, found);
        let has_pattern = entry.is_some_and(|entry| entry.rule.pattern != Pattern::Any);
        if (decision == Decision::Ask && (has_pattern || !is_plain_wrapper(part)))
            || (decision == Decision::Allow && needs_pattern && !has_pattern)
        {
            found.gaps.push(gap(&part.text, entry));
        } else if part.text.contains(['$', '`', '<', '>'])
            && let Some(shape) = Command::new(&part.text, None).syntax.and_then(|own| self.downgrade(entry, &own))
        {
            found.gaps.push(Gap::new(&part.text, Cause::Unchecked(shape)));
        }
    }

    /// The shape for which the client asks, even though a rule or the mode allows the command.
    fn downgrade(&self, entry: Option<&Entry>, syntax: &Syntax) -> Option<&'static str> {
        let rule = entry.map(|entry| &entry.rule);
        let mode = if rule.is_none_or(|rule| rule.pattern == Pattern::Any) { self.mode } else { Mode::Default };
        if syntax.has_redirection
            && !rule.is_some_and(|it| it.allows_redirection)
            && !matches!(mode, Mode::AutoEdit | Mode::Yolo)
        {
            Some("a redirection")
        } else if syntax.has_substitution && !rule.is_some_and(|it| it.allows_substitution) && mode != Mode::Yolo {
            Some("a substitution")
        } else {
            None
        }
    }
}

/// The client judges `bash -c SCRIPT` by its script alone.
fn is_plain_wrapper(part: &Part) -> bool {
    !part.sets_variables
        && matches!(&part.words[..], [shell, option, _] if listed("sh bash zsh", shell) && option == "-c")
}

fn gap(text: &str, entry: Option<&Entry>) -> Gap {
    Gap::new(
        text,
        if entry.is_some_and(|it| it.rule.decision == Decision::Ask) { Cause::AskRule } else { Cause::NoRule },
    )
}

fn plainly(decision: Decision, reason: String) -> Verdict {
    Verdict { decision, rule: None, file: None, reason, uncovered: Vec::new() }
}

fn by(entry: Option<&Entry>, verdict: Verdict) -> Verdict {
    Verdict { rule: entry.map(|it| it.rule.to_string()), file: entry.and_then(|it| it.file.clone()), ..verdict }
}

impl Findings<'_> {
    fn deny(&mut self, entry: Option<&Entry>, how: &str) {
        let who = entry.map_or_else(|| "the mode plan".to_owned(), |entry| entry.rule.to_string());
        self.denied.get_or_insert_with(|| by(entry, plainly(Decision::Deny, format!("{who} {how}"))));
    }
}
