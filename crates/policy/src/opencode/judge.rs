//! What the client does with one command. Each part is matched by its source text.

use super::layer::{BASH, Rule};
use super::{Policy, wildcard};
use crate::claude_code::paths::{absolute, expand, is_within, parent};
use crate::commands::{Command, Part, UNPARSED, asking, cannot_tell};
use crate::words::listed;
use crate::{Cause, Decision, Gap, Verdict};

const OUTSIDE: &str = "external_directory";
/// They need no rule of their own.
pub(super) const MOVES: &str = "cd chdir pushd popd";
/// The client checks only these programs' paths.
const TAKE_PATHS: &str = "rm cp mv mkdir touch chmod chown cat";
/// The client's own folder, which is open by default.
const SCRATCH: &str = "/tmp/opencode/*";

impl Policy {
    pub(super) fn judge(&self, command: &Command) -> Verdict {
        let Some(syntax) = &command.syntax else {
            // The client goes on with whatever its parser could make of the line.
            let is_free =
                self.rules.iter().all(|it| it.decision == Decision::Allow || !wildcard::matches(&it.permission, BASH));
            return if is_free { self.verdict(Decision::Allow, None) } else { cannot_tell(&command.text, UNPARSED) };
        };
        // Such a rule takes the tool away.
        let last = self.rules.iter().rfind(|rule| wildcard::matches(&rule.permission, BASH));
        if let Some(rule) = last.filter(|rule| rule.pattern == "*" && rule.decision == Decision::Deny) {
            return self.verdict(Decision::Deny, Some(rule));
        }
        let programs = syntax.parts.iter().filter(|part| part.words.first().is_some_and(|it| !listed(MOVES, it)));
        let folders = self.folders_outside(command, &syntax.parts);
        let questions = folders.iter().map(|it| (OUTSIDE, it)).chain(programs.map(|part| (BASH, &part.statement)));
        let (mut gaps, mut allowing, mut first_asking) = (Vec::new(), None, None);
        for (permission, text) in questions {
            let rule = self.rules.iter().rfind(|rule| self.applies(rule, permission, text));
            let is_open = permission == BASH || wildcard::matches(SCRATCH, text);
            match rule.map_or(if is_open { Decision::Allow } else { Decision::Ask }, |rule| rule.decision) {
                Decision::Deny => return self.verdict(Decision::Deny, rule),
                Decision::Allow => allowing = allowing.or(rule),
                Decision::Ask => {
                    let cause = match rule.filter(|rule| rule.pattern != "*") {
                        _ if permission == OUTSIDE => Cause::ReadOutside,
                        Some(_) => Cause::AskRule,
                        None => Cause::NoRule,
                    };
                    gaps.push(Gap::new(text, cause));
                    first_asking = first_asking.or(rule);
                }
            }
        }
        if gaps.is_empty() {
            return self.verdict(Decision::Allow, allowing);
        }
        let Verdict { rule, file, .. } = self.verdict(Decision::Ask, first_asking);
        Verdict { rule, file, ..asking(gaps) }
    }

    pub(super) fn applies(&self, rule: &Rule, permission: &str, text: &str) -> bool {
        let in_home = ["~", "$HOME"]
            .iter()
            .find_map(|start| rule.pattern.strip_prefix(start))
            .filter(|it| it.is_empty() || it.starts_with('/'));
        let expanded = self.home.as_ref().zip(in_home).map(|(home, rest)| format!("{home}{rest}"));
        wildcard::matches(&rule.permission, permission)
            && wildcard::matches(expanded.as_ref().unwrap_or(&rule.pattern), text)
    }

    /// Each as `FOLDER/*`, which is what the rules are held against.
    fn folders_outside(&self, command: &Command, parts: &[Part]) -> Vec<String> {
        let project = absolute(&self.project, "");
        let start = absolute(command.folder.as_deref().unwrap_or("."), &project);
        let mut folders = vec![start.clone()];
        for (program, arguments) in parts.iter().filter_map(|part| part.words.split_first()) {
            let is_path = |word: &&str| !word.is_empty() && !word.starts_with(['-', '+']) && !word.contains(['$', '`']);
            let before_globs = arguments.iter().filter_map(|word| word.split(['?', '*', '[']).next());
            for word in before_globs.filter(is_path).filter(|_| listed(MOVES, program) || listed(TAKE_PATHS, program)) {
                let path = expand(word, &start, self.home.as_deref().unwrap_or("/~"));
                // The client asks the disk whether it is a folder, so both readings must pass.
                if !listed(MOVES, program) && !word.ends_with('/') && !is_within(&path, &project) {
                    folders.push(parent(&path).to_owned());
                }
                folders.push(path);
            }
        }
        folders.retain(|folder| !is_within(folder, &project));
        folders
            .dedup_by(|inner, outer| is_within(inner, outer) && !self.rules.iter().any(|it| it.permission == OUTSIDE));
        folders.iter().map(|folder| format!("{}/*", folder.trim_end_matches('/'))).collect()
    }

    fn verdict(&self, decision: Decision, rule: Option<&Rule>) -> Verdict {
        let reason = match (decision, rule) {
            (Decision::Deny, Some(rule)) => {
                format!("the rule `{}` under `{}` denies it", rule.pattern, rule.permission)
            }
            (_, Some(_)) => "rules allow every part".to_owned(),
            (_, None) => "no rule applies, and the client allows commands by default".to_owned(),
        };
        let file = rule.map(|rule| &self.layers[rule.layer].path).filter(|path| path.is_absolute()).cloned();
        Verdict { decision, rule: rule.map(|rule| rule.pattern.clone()), file, reason, uncovered: Vec::new() }
    }
}
