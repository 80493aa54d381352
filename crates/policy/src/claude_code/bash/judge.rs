//! Judges a Bash line: every part needs a rule or must be read-only, and every path is checked.

use super::word::Word;
use super::{Line, Part};
use crate::claude_code::command_pattern::CommandPattern;
use crate::claude_code::judge::{Access, Judge};
use crate::claude_code::rule::Rule;
use crate::claude_code::{Mode, paths};
use crate::{Cause, Gap};

/// Each one adds folders that every path is checked from.
const MAX_FOLDER_CHANGES: usize = 16;

impl Line {
    /// Whether a restriction can make it ask without naming any of its words.
    pub(in crate::claude_code) fn may_run_anything(&self) -> bool {
        self.unparsed
            || self.parts.iter().any(|part| part.filled_in().hides_its_program())
            || self.parts.iter().filter_map(Part::folder_change).nth(MAX_FOLDER_CHANGES).is_some()
    }

    pub(in crate::claude_code) fn is_spelled_out_by(&self, rule: &Rule) -> bool {
        matches!(rule.command(), Some(CommandPattern::Exact(text)) if *text == self.text)
    }
}

impl Judge<'_> {
    /// `granted` says that the whole tool is allowed, which leaves only restrictions to check.
    pub(in crate::claude_code) fn examine_line(&mut self, line: &Line, granted: bool) {
        let moved_to = &self.new_folders(line);
        self.restrict_line(line, moved_to, 0);
        if line.parts.iter().filter_map(Part::folder_change).nth(MAX_FOLDER_CHANGES).is_some()
            && self.has_restrictions()
        {
            self.unchecked(&line.text, "a command that cannot be checked against deny rules");
        }
        if line.backgrounds_read_only() && self.mode != Mode::BypassPermissions {
            self.unchecked(&line.text, "a background job");
        }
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
        self.check_git(line, !moved_to.is_empty());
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
            // The target of a `cd` was checked from the folder that it starts in.
            for path in part.files.paths.iter().filter(|_| part.folder_change().is_none()) {
                self.check_path(path, part.files.access, true, moved_to);
            }
        }
        for (path, access) in &line.redirections {
            if !moved_to.is_empty() && !path.value.starts_with('/') {
                self.unchecked(&path.source, "a relative redirection after cd");
            } else {
                self.check_path(path, *access, self.mode == Mode::AcceptEdits, moved_to);
            }
        }
    }

    /// Where the `cd`s lead, other than to the current folder. Any of them may fail, or not run.
    pub(super) fn new_folders(&self, line: &Line) -> Vec<String> {
        let mut folders: Vec<String> = Vec::new();
        for target in line.parts.iter().filter_map(|part| part.filled_in().folder_change()).take(MAX_FOLDER_CHANGES) {
            let from = |base: &str| paths::expand(target, base, &self.policy.home);
            let reached = [Some(from(self.cwd)), folders.last().map(|last| from(last))];
            folders.extend(reached.into_iter().flatten().filter(|folder| folder != self.cwd));
        }
        folders.dedup();
        folders
    }

    fn check_folder_changes(&mut self, line: &Line) {
        let mut moved = false;
        for part in &line.parts {
            let Some(folder) = part.folder_change() else { continue };
            match part.command() {
                _ if moved => self.unchecked(&part.text, "a second cd"),
                [_, target] if !target.globs && !target.value.starts_with('-') => {
                    self.check_path(target, Access::Read, false, &[])
                }
                _ => self.unchecked(&part.text, "a cd to an unknown folder"),
            }
            moved |= paths::expand(folder, self.cwd, &self.policy.home) != self.cwd || folder == ".";
        }
    }

    fn check_path(&mut self, word: &Word, access: Access, may_write_inside: bool, moved_to: &[String]) {
        let path = word.value.as_str();
        let mut after_folder = path.split('/').skip_while(|segment| matches!(*segment, "" | "." | ".."));
        // The client does not trust its own quote removal here.
        let looks_expandable = path.contains(['$', '`']) || path.starts_with('=');
        if word.expands
            || looks_expandable
            || paths::is_relative_to_unknown(path)
            || after_folder.any(|segment| segment == "..")
        {
            self.unchecked(&word.source, "a path that is known only when the command runs");
        } else if path.starts_with("//") {
            self.unchecked(&word.source, "a path that may lead to another machine");
        } else if access == Access::Write && path.contains(['*', '?', '[', '{', '}']) {
            self.unchecked(&word.source, "a write to a wildcard");
        } else if access == Access::Write && !moved_to.is_empty() {
            self.unchecked(&word.source, "a write after cd");
        } else {
            let mut from_each: Vec<_> = self.bases(moved_to).map(|base| self.spellings(path, base)).collect();
            from_each.dedup();
            for spellings in from_each {
                self.require_path(&spellings, access, may_write_inside);
            }
        }
    }

    /// The client does not follow the order of parts, so a path must pass from before and after a `cd`.
    pub(super) fn candidates(&self, word: &Word, moved_to: &[String]) -> Vec<String> {
        let mut found: Vec<_> = self.bases(moved_to).flat_map(|base| self.spellings(&word.value, base)).collect();
        found.dedup();
        found
    }

    pub(super) fn bases<'b>(&'b self, moved_to: &'b [String]) -> impl Iterator<Item = &'b str> {
        moved_to.iter().map(String::as_str).chain([self.cwd])
    }
}
