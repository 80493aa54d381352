//! One `prefix_rule`.

use std::fmt;

use serde_json::Value;

use super::file::{Contents, Executables};
use super::{Fault, script};
use crate::programs::form_words;
use crate::words::base_name;
use crate::{Decision, RuleError};

/// How the text of a Codex rule starts.
pub const RULE_START: &str = "prefix_rule";

const DECISIONS: [(&str, Decision); 3] =
    [("allow", Decision::Allow), ("prompt", Decision::Ask), ("forbidden", Decision::Deny)];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Rule {
    /// The alternatives for each leading word.
    pub pattern: Vec<Vec<String>>,
    pub decision: Decision,
}

impl Rule {
    pub fn for_words(words: &[impl AsRef<str>], decision: Decision) -> Self {
        Self { pattern: words.iter().map(|word| vec![word.as_ref().to_owned()]).collect(), decision }
    }

    /// One `prefix_rule(...)`, or just the words of its pattern, which then get `decision`.
    pub fn parse(text: &str, decision: Decision) -> Result<Self, RuleError> {
        let error = |reason| RuleError { rule: text.to_owned(), reason };
        let malformed = error("write it as prefix_rule(pattern=[\"npm\", \"test\"]), or as its words: npm test");
        if !text.trim().starts_with(RULE_START) {
            return match script::plain_commands(text).as_deref() {
                Some([words]) => Ok(Self::for_words(words, decision)),
                _ => Err(malformed),
            };
        }
        match Contents::parse(text.trim()).as_ref().map(|contents| &contents.rules[..]) {
            Ok([rule]) => Ok(rule.clone()),
            Err(Fault::Invalid(_, reason)) => Err(error(reason)),
            _ => Err(malformed),
        }
    }

    pub fn decision_named(name: &str) -> Result<Decision, &'static str> {
        let known = DECISIONS.into_iter().find(|(known, _)| *known == name);
        known.map(|(_, decision)| decision).ok_or("the decision must be allow, prompt or forbidden")
    }

    /// A rule for a program also covers any path that ends in its name, unless `executables` lists the paths.
    pub fn matches(&self, words: &[String], executables: &Executables) -> bool {
        let (Some((programs, arguments)), Some((program, rest))) = (self.pattern.split_first(), words.split_first())
        else {
            return false;
        };
        let name = base_name(program);
        let is_known_path = || executables.get(name).is_none_or(|paths| paths.contains(program));
        programs.iter().any(|known| known == program || (known == name && is_known_path()))
            && arguments.len() <= rest.len()
            && arguments.iter().zip(rest).all(|(alternatives, word)| alternatives.contains(word))
    }
}

/// One line, in the form in which the client saves a rule.
impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        // Starlark reads every escape that JSON writes.
        let quoted = |word: &String| Value::from(word.as_str()).to_string();
        let position = |alternatives: &Vec<String>| match &alternatives[..] {
            [word] => quoted(word),
            several => format!("[{}]", several.iter().map(quoted).collect::<Vec<_>>().join(", ")),
        };
        let pattern = self.pattern.iter().map(position).collect::<Vec<_>>().join(", ");
        let decision = DECISIONS.iter().find(|(_, decision)| *decision == self.decision).map_or("", |(name, _)| name);
        write!(formatter, "{RULE_START}(pattern=[{pattern}], decision=\"{decision}\")")
    }
}

/// Whether `text` is one rule that can be given the decision `list`.
pub fn check_rule(text: &str, list: Decision) -> Result<(), RuleError> {
    if Rule::parse(text, list)?.decision != list && (list == Decision::Allow || text.contains("decision")) {
        return Err(RuleError { rule: text.to_owned(), reason: "it names another decision than the one asked for" });
    }
    Ok(())
}

/// The rule that forbids the commands that start with `form`, such as `git push`. `None` unless its words are plain.
pub fn forbidding_rule(form: &str) -> Option<String> {
    Some(Rule::for_words(&form_words(form)?, Decision::Deny).to_string())
}
