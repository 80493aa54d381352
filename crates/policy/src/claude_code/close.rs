//! The narrowest deny rule for something that keeps being refused.

use super::bash::{Line, Part};
use super::call::Action;
use super::rule::is_plain_name;
use super::{Call, Cause, Decision, Mode, Policy, check_rule, paths};
use crate::programs::{identifying_words, is_plain_word, safe_form};

const MAX_FORM_WORDS: usize = 8;

/// What a refusal was about. Equal boundaries get the same rule, so refusals can be grouped by it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Boundary {
    /// The first words of a command, such as `git push`. The rule covers any further arguments.
    Command(String),
    /// Reading a file or folder. The path is absolute, or relative to the project.
    Read(String),
    /// Writing a file or folder.
    Write(String),
    /// Fetching from a host.
    Host(String),
    /// Running a skill.
    Skill(String),
    /// Starting a type of delegate.
    Delegate(String),
    /// Any use of a tool.
    Tool(String),
}

impl Policy {
    /// What a refused call most likely was refused for. In a compound command that is a part under
    /// a deny or ask rule, else a hazardous one, else one that needs a rule, else a path.
    ///
    /// `None` when the call cannot be read, or when several parts are equally likely.
    pub fn boundary_of(&self, call: &Call) -> Option<Boundary> {
        let absolute = |path| paths::expand(path, call.cwd.as_deref().unwrap_or(&self.project), &self.home);
        Some(match &call.action {
            Action::Run(line) => return self.boundary_in_line(call, line),
            Action::Read(path) => Boundary::Read(absolute(path)),
            Action::Write(path) => Boundary::Write(absolute(path)),
            Action::Fetch { host } => Boundary::Host(host.clone()),
            Action::Skill { name } => Boundary::Skill(name.clone()),
            Action::Delegate { kind } => Boundary::Delegate(kind.clone()),
            Action::Free | Action::Other => Boundary::Tool(call.tool.clone()),
            Action::Question | Action::Unreadable => return None,
        })
    }

    /// The deny rule for a boundary, for a local or project settings file.
    ///
    /// `None` when the text is not plain enough to mean only itself in a rule, or when the rule
    /// would stop all work, as one for the whole project or for every shell command would.
    pub fn deny_rule(&self, boundary: &Boundary) -> Option<String> {
        let named = |tool: &str, name: &str| is_plain_name(name).then(|| format!("{tool}({name})"));
        let rule = match boundary {
            Boundary::Command(form) => {
                let words: Vec<&str> = form.split(' ').collect();
                let is_plain = words.len() <= MAX_FORM_WORDS && words.iter().all(|word| is_plain_word(word));
                // With a colon in its first word, the rule could be read as one for an input field.
                (is_plain && !form.starts_with('-') && !words[0].contains(':')).then(|| format!("Bash({form} *)"))
            }
            Boundary::Read(path) => Some(format!("Read({})", self.anchored(path)?)),
            Boundary::Write(path) => Some(format!("Edit({})", self.anchored(path)?)),
            Boundary::Host(host) => (is_plain_name(host) && !host.contains(':'))
                .then(|| format!("WebFetch(domain:{})", host.to_lowercase())),
            Boundary::Skill(name) => named("Skill", name),
            Boundary::Delegate(kind) => named("Agent", kind),
            Boundary::Tool(tool) => {
                let is_essential = matches!(tool.as_str(), "Bash" | "Read" | "Edit" | "Write");
                let is_server = tool.strip_prefix("mcp__").is_some_and(|name| !name.contains("__"));
                (is_plain_name(tool) && !is_essential && !is_server).then(|| tool.clone())
            }
        };
        rule.filter(|rule| check_rule(rule, Decision::Deny).is_ok())
    }

    fn boundary_in_line(&self, call: &Call, line: &Line) -> Option<Boundary> {
        let restrictions = || {
            self.entries
                .iter()
                .filter(|entry| entry.rule.list != Decision::Allow)
                .filter_map(|entry| entry.rule.command())
        };
        let restricted = |part: &Part| restrictions().any(|pattern| part.is_restricted_by(pattern));
        let hazardous = |part: &Part| !part.read_only && safe_form(&part.rule_words()).is_err();
        let needs_rule = |part: &Part| !part.read_only;
        let suspects: [&dyn Fn(&Part) -> bool; 3] = [&restricted, &hazardous, &needs_rule];
        if let Some(is_suspect) = suspects.into_iter().find(|is_suspect| line.parts.iter().any(is_suspect)) {
            let mut forms = line.parts.iter().filter(|part| is_suspect(part)).map(command_form);
            let first = forms.next()?;
            return (!first.is_empty() && forms.all(|form| form == first)).then_some(Boundary::Command(first));
        }
        self.decide(call, Mode::Default).uncovered.into_iter().find_map(|gap| match gap.cause {
            Cause::ReadOutside => Some(Boundary::Read(gap.part)),
            Cause::Write | Cause::ProtectedPath => Some(Boundary::Write(gap.part)),
            _ => None,
        })
    }

    /// A pattern for this one path, relative to the project or the home where it can be.
    fn anchored(&self, path: &str) -> Option<String> {
        let path = paths::expand(path, &self.project, &self.home);
        if paths::is_within(&self.project, &path) || paths::is_within(&self.home, &path) {
            return None;
        }
        let anchors = [(self.project.as_str(), "/"), (self.home.as_str(), "~/"), ("/", "//")];
        let (rest, mark) = anchors.into_iter().find_map(|(folder, mark)| Some((paths::below(&path, folder)?, mark)))?;
        is_plain_word(rest).then(|| format!("{mark}{rest}"))
    }
}

fn command_form(part: &Part) -> String {
    let words: Vec<&str> = part.command().iter().map(|word| word.value.as_str()).collect();
    words[..identifying_words(&words)].join(" ")
}
