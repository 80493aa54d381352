//! The narrowest deny rule for something that keeps being refused.

use super::rule::is_plain_name;
use super::{Policy, check_rule, paths};
use crate::programs::{form_words, is_plain_word};
use crate::{Boundary, Decision};

impl Policy {
    /// The deny rule for a boundary, for a local or project settings file.
    ///
    /// `None` when the text is not plain enough to mean only itself in a rule, or when the rule
    /// would stop all work, as one for the whole project or for every shell command would.
    pub fn deny_rule(&self, boundary: &Boundary) -> Option<String> {
        let named = |tool: &str, name: &str| is_plain_name(name).then(|| format!("{tool}({name})"));
        let rule = match boundary {
            Boundary::Command(form) => {
                // With a colon in its first word, the rule could be read as one for an input field.
                (!form_words(form)?[0].contains(':')).then(|| format!("Bash({form} *)"))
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
