//! Finds prefix rules that do nothing, and those that let too much out of the sandbox.

use super::call::Shape;
use super::file::Executables;
use super::rule::Rule;
use super::{Call, Fault, Policy};
use crate::AuditItem;
use crate::audit::{Listed, audit};
use crate::programs::leads_to_any_program;

/// Alternatives multiply, so only the first of a rule's spellings are looked at.
const MAX_SPELLINGS: usize = 256;

impl Policy {
    /// Audits every rules file, the gravest kinds first. Without `calls`, no rule counts as unused.
    pub fn audit(&self, calls: &[&Call], holds_secret: &dyn Fn(&str) -> bool) -> Vec<AuditItem> {
        let (mut ignored, mut rules, mut listed) = (Vec::new(), Vec::new(), Vec::new());
        for file in self.files() {
            let mut ignore = |reason| ignored.push(AuditItem::ignored_file(&file.path, file.scope, reason));
            match &file.contents {
                _ if file.untrusted => ignore("Codex ignores the file until you trust the project".to_owned()),
                Err(fault @ Fault::Invalid(..)) => ignore(format!("Codex cannot load the file: {fault}")),
                Err(_) => {}
                Ok(contents) => {
                    rules.extend(&contents.rules);
                    listed.extend(contents.rules.iter().map(|rule| Listed {
                        text: rule.to_string(),
                        list: rule.decision,
                        file: &file.path,
                        scope: file.scope,
                        flaw: flaw(rule),
                        covers_any_program: covers_any_program(rule),
                        is_unused: !calls.is_empty()
                            && !is_script(rule)
                            && !calls.iter().any(|call| touches(rule, call)),
                    }));
                }
            }
        }
        let preempts = |first: usize, second: usize| {
            let (one, other) = (rules[first], rules[second]);
            let is_twin = one.decision == other.decision && covers(other, one);
            covers(one, other) && one.decision >= other.decision && (!is_twin || first < second)
        };
        audit(ignored, &listed, preempts, holds_secret)
    }
}

fn flaw(rule: &Rule) -> Option<&'static str> {
    let is_joined = |program: &String| program.contains(' ') && !program.contains(['/', '\\']);
    if rule.pattern[0].iter().all(is_joined) {
        Some("each word of a command must be an item of its own in the pattern")
    } else if rule.pattern.last().is_some_and(|words| words == &["*"]) {
        Some("a pattern has no wildcards; it already admits any further arguments")
    } else {
        None
    }
}

/// As in `["bash", "-lc", "a > b"]`, which the client saves for a script that it cannot split.
fn is_script(rule: &Rule) -> bool {
    rule.pattern.iter().flatten().any(|word| word.contains(char::is_whitespace))
}

fn covers_any_program(rule: &Rule) -> bool {
    let mut spellings = vec![Vec::new()];
    for words in &rule.pattern {
        let longer =
            spellings.iter().flat_map(|start| words.iter().map(move |word| [&start[..], &[word.as_str()]].concat()));
        spellings = longer.take(MAX_SPELLINGS).collect();
    }
    !is_script(rule) && spellings.iter().any(|words| leads_to_any_program(words))
}

fn covers(wide: &Rule, narrow: &Rule) -> bool {
    wide.pattern.len() <= narrow.pattern.len()
        && wide.pattern.iter().zip(&narrow.pattern).all(|(wide, narrow)| narrow.iter().all(|word| wide.contains(word)))
}

fn touches(rule: &Rule, call: &Call) -> bool {
    matches!(&call.shape, Shape::Commands(all) if all.iter().any(|words| rule.matches(words, &Executables::new())))
}
