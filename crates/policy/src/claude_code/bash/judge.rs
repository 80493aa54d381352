//! Judges a Bash line: every part needs a rule or must be read-only, and every path is checked.

use super::word::Word;
use super::{Line, Part};
use crate::claude_code::command_pattern::CommandPattern;
use crate::claude_code::judge::{Access, Judge};
use crate::claude_code::rule::Rule;
use crate::claude_code::{Mode, paths};
use crate::words::{base_name, listed};
use crate::{Cause, Decision, Gap};

impl Line {
    pub(in crate::claude_code) fn is_spelled_out_by(&self, rule: &Rule) -> bool {
        matches!(rule.command(), Some(CommandPattern::Exact(text)) if *text == self.text)
    }
}

impl Judge<'_> {
    /// `granted` says that the whole tool is allowed, which leaves only restrictions to check.
    pub(in crate::claude_code) fn examine_line(&mut self, line: &Line, granted: bool) {
        let moved_to = line.parts.iter().find_map(|part| self.new_folder(part));
        let moved_to = moved_to.as_deref();
        self.restrict_line(line, moved_to);
        if granted {
            return;
        }
        let spelled_out = self.grant(|rule| line.is_spelled_out_by(rule));
        if let Some((shape, text)) = &line.obstacle
            && !(spelled_out && shape.yields_to_exact_rule)
        {
            self.unchecked(text, shape.name);
        }
        self.check_folder_changes(line);
        for (index, part) in line.parts.iter().enumerate() {
            let by_rule = self.grant(|rule| rule.command().is_some_and(|pattern| part.is_granted_by(pattern)));
            let stays_in_place = part.text.strip_prefix("cd ") == Some(self.cwd);
            if !(by_rule || spelled_out || stays_in_place) {
                if !(part.read_only || (self.mode == Mode::AcceptEdits && part.edits_files)) {
                    self.gaps.push(Gap { command: Some(index), ..Gap::new(&part.text, Cause::NoRule) });
                } else if line.elaborate {
                    self.gaps.push(Gap::new(&part.text, Cause::ElaborateLine));
                }
            }
            for path in &part.files.paths {
                self.check_path(path, part.files.access, true, moved_to);
            }
        }
        for (path, access) in &line.redirections {
            if moved_to.is_some() && !path.value.starts_with('/') {
                self.unchecked(&path.source, "a relative redirection after cd");
            } else {
                self.check_path(path, *access, self.mode == Mode::AcceptEdits, moved_to);
            }
        }
    }

    fn restrict_line(&mut self, line: &Line, moved_to: Option<&str>) {
        self.restrict(&line.text, |rule| line.is_spelled_out_by(rule));
        if line.unparsed && self.has_restrictions() {
            self.unchecked(&line.text, "a command that cannot be checked against deny rules");
        }
        for part in &line.parts {
            self.restrict(&part.text, |rule| rule.command().is_some_and(|pattern| part.is_restricted_by(pattern)));
            self.restrict_script(part);
            if self.removes_critical_path(part, moved_to) {
                self.unchecked(&part.text, "the removal of a critical folder");
            }
        }
        let arguments =
            line.parts.iter().flat_map(|part| part.files.paths.iter().map(|path| (path, part.files.access)));
        for (word, access) in arguments.chain(line.redirections.iter().map(|(path, access)| (path, *access))) {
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
        }
    }

    /// A restricted command inside `bash -c` makes the client ask.
    fn restrict_script(&mut self, part: &Part) {
        let Some(script) = part.shell_script().filter(|_| self.has_restrictions()) else { return };
        let script = Line::parse(script);
        let rules = self.rules(Decision::Deny).chain(self.rules(Decision::Ask));
        let restricted = rules
            .filter_map(|entry| entry.rule.command())
            .any(|pattern| script.parts.iter().any(|part| part.is_restricted_by(pattern)));
        if restricted || script.unparsed || script.parts.iter().any(|part| part.shell_script().is_some()) {
            self.unchecked(&part.text, "a shell script that may hold a restricted command");
        }
    }

    fn removes_critical_path(&self, part: &Part, moved_to: Option<&str>) -> bool {
        let Some((program, arguments)) = part.innermost_command().split_first() else { return false };
        let is_critical = |word: &Word| {
            let folder = if word.value == "*" { "." } else { word.value.strip_suffix("/*").unwrap_or(&word.value) };
            let mut targets = moved_to
                .into_iter()
                .chain([self.cwd])
                .map(|base| paths::expand(&format!("{folder}/"), base, &self.policy.home));
            word.expands
                || targets.any(|path| {
                    paths::parent(&path) == "/"
                        || [self.cwd, &self.policy.project, &self.policy.home]
                            .iter()
                            .any(|kept| paths::is_within(kept, &path))
                })
        };
        listed("rm rmdir", base_name(&program.value))
            && arguments.iter().filter(|word| !word.is_option()).any(is_critical)
    }

    /// Where a `cd` leads, unless that is the current folder.
    fn new_folder(&self, part: &Part) -> Option<String> {
        if !listed("cd pushd popd", part.program()) {
            return None;
        }
        let target = part.command().get(1).map_or("~", |word| &word.value);
        Some(paths::expand(target, self.cwd, &self.policy.home)).filter(|folder| folder != self.cwd)
    }

    fn check_folder_changes(&mut self, line: &Line) {
        let mut moved = false;
        for part in line.parts.iter().filter(|part| listed("cd pushd popd", part.program())) {
            match part.command() {
                _ if moved => self.unchecked(&part.text, "a second cd"),
                [_, target] if !target.globs && !target.value.starts_with('-') => {
                    self.check_path(target, Access::Read, false, None)
                }
                _ => self.unchecked(&part.text, "a cd to an unknown folder"),
            }
            moved |= self.new_folder(part).is_some();
        }
        let runs_git =
            |part: &&Part| part.innermost_command().first().is_some_and(|program| base_name(&program.value) == "git");
        if let Some(git) = line.parts.iter().find(runs_git).filter(|_| moved) {
            self.unchecked(&git.text, "git together with cd");
        }
    }

    fn check_path(&mut self, word: &Word, access: Access, may_write_inside: bool, moved_to: Option<&str>) {
        let path = word.value.as_str();
        let mut after_folder = path.split('/').skip_while(|segment| matches!(*segment, "" | "." | ".."));
        let other_home = path.starts_with('~') && path != "~" && !path.starts_with("~/");
        if word.expands || other_home || after_folder.any(|segment| segment == "..") {
            self.unchecked(&word.source, "a path that is known only when the command runs");
        } else if access == Access::Write && path.contains(['*', '?', '[']) {
            self.unchecked(&word.source, "a write to a wildcard");
        } else if access == Access::Write && moved_to.is_some() && !path.starts_with('/') {
            self.unchecked(&word.source, "a relative write after cd");
        } else {
            for path in self.candidates(word, moved_to) {
                self.require_path(&path, access, may_write_inside);
            }
        }
    }

    /// The client does not follow the order of parts, so a path must pass from before and after a `cd`.
    fn candidates(&self, word: &Word, moved_to: Option<&str>) -> Vec<String> {
        let mut found: Vec<_> =
            moved_to.into_iter().chain([self.cwd]).flat_map(|base| self.spellings(&word.value, base)).collect();
        found.dedup();
        found
    }

    fn unchecked(&mut self, text: &str, shape: &'static str) {
        self.gaps.push(Gap::new(text, Cause::Unchecked(shape)));
    }
}
