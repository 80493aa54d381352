//! Holds a line against the deny and ask rules. Where a rule could apply but need not, the answer is to ask.

use super::removal::mentions_removal;
use super::word::Word;
use super::{Line, Part};
use crate::claude_code::command_pattern::CommandPattern;
use crate::claude_code::judge::{Access, Judge};
use crate::claude_code::{Mode, paths};
use crate::{Cause, Decision, Gap};

const MAX_SCRIPT_DEPTH: usize = 2;

impl<'a> Judge<'a> {
    pub(super) fn restrict_line(&mut self, line: &Line, moved_to: &[String], depth: usize) {
        self.restrict(&line.text, |rule| line.is_spelled_out_by(rule));
        self.restrict_across_parts(line);
        if line.unparsed && self.has_restrictions() {
            self.unchecked(&line.text, "a command that cannot be checked against deny rules");
        } else if line.unparsed && mentions_removal(&line.text) {
            self.unchecked(&line.text, "a removal that cannot be checked");
        }
        for written in &line.parts {
            let part = written.filled_in();
            let matches =
                |pattern: &CommandPattern| written.is_restricted_by(pattern) || part.is_restricted_by(pattern);
            self.restrict(&written.text, |rule| rule.command().is_some_and(matches));
            if self.restricted_commands().any(|pattern| !matches(pattern) && part.may_be_restricted_by(pattern)) {
                self.unchecked(&written.text, "a command that may turn out to be a restricted one");
            }
            self.restrict_script(part, moved_to, depth);
            if self.removes_critical_path(part, moved_to) {
                self.unchecked(&written.text, "the removal of a critical folder");
            }
            for path in &part.files.paths {
                self.restrict_path(path, part.files.access, moved_to);
            }
            for (path, access) in &part.files.possible {
                self.doubt_path(path, *access, moved_to);
            }
        }
        for (path, access) in &line.filled_redirections {
            self.restrict_path(path, *access, moved_to);
        }
    }

    /// The client also matches a pipe into a shell as a whole, and the text of a line that it cannot take apart.
    fn restrict_across_parts(&mut self, line: &Line) {
        let is_unusual = line.obstacle.is_some() || line.text.contains("<<<");
        let mut patterns = self.restricted_commands().filter(|it| is_unusual || it.spans_parts()).peekable();
        if patterns.peek().is_none() {
            return;
        }
        let pipeline = line.parts.iter().map(|part| part.filled_in().by_name()).collect::<Vec<_>>().join(" | ");
        if line.text.contains('|') && line.parts.last().is_some_and(Part::is_shell) {
            self.restrict(&line.text, |rule| {
                rule.command().is_some_and(|it| it.spans_parts() && it.matches(&pipeline))
            });
        }
        if patterns.any(|pattern| match pattern {
            _ if pattern.spans_parts() => pattern.occurs_in(&line.text) || pattern.occurs_in(&pipeline),
            CommandPattern::Wildcard(_) => pattern.occurs_in(&line.text),
            _ => pattern.matches(&line.text),
        }) {
            self.unchecked(&line.text, "a line that a restriction may match as a whole");
        }
    }

    fn restricted_commands(&self) -> impl Iterator<Item = &'a CommandPattern> + use<'a> {
        self.rules(Decision::Deny).chain(self.rules(Decision::Ask)).filter_map(|entry| entry.rule.command())
    }

    /// What would be stopped on its own makes the client ask inside `bash -c`.
    fn restrict_script(&mut self, part: &Part, moved_to: &[String], depth: usize) {
        let Some(script) = part.script().filter(|script| self.has_restrictions() || mentions_removal(script)) else {
            return;
        };
        let mut inner = Judge { matched: Vec::new(), gaps: Vec::new(), ..*self };
        if depth < MAX_SCRIPT_DEPTH {
            let script = Line::parse(&script);
            inner.restrict_line(&script, &[moved_to, &self.new_folders(&script)].concat(), depth + 1);
        }
        if depth == MAX_SCRIPT_DEPTH || inner.decision() != Decision::Allow {
            self.unchecked(&part.text, "a shell script that may hold a restricted command");
        }
    }

    fn restrict_path(&mut self, word: &Word, access: Access, moved_to: &[String]) {
        for path in self.candidates(word, moved_to) {
            self.deny_path(&path, access);
            if access == Access::Write {
                self.guard_write(&path);
                if let Some(entry) = self.path_rule(Decision::Ask, "Edit", &path) {
                    self.matched.push(entry);
                    self.gaps.push(Gap::new(path, Cause::AskRule));
                }
            }
        }
        if access == Access::Write && word.value.starts_with("//") && self.mode != Mode::BypassPermissions {
            self.unchecked(&word.source, "a path that may lead to another machine");
        }
        self.doubt_path(word, access, moved_to);
    }

    /// Asks if the word may name a denied path. A deny rule that matched for certain still decides.
    fn doubt_path(&mut self, word: &Word, access: Access, moved_to: &[String]) {
        let tools: &[&str] = if access == Access::Write { &["Read", "Edit"] } else { &["Read"] };
        let mut rules = self.rules(Decision::Deny).map(|entry| &entry.rule);
        if !rules.any(|rule| rule.is_about_paths() && tools.contains(&rule.tool.as_str())) {
            return;
        }
        let is_denied = |path: &String| tools.iter().any(|tool| self.path_rule(Decision::Deny, tool, path).is_some());
        if word.is_open()
            || paths::is_relative_to_unknown(&word.value)
            || self.candidates(word, moved_to).iter().any(is_denied)
        {
            self.unchecked(&word.source, "a path that may turn out to be a denied one");
        }
    }
}
