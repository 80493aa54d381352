//! Judges one call: deny rules, then ask rules, then allow rules, then the mode.

use super::call::Action;
use super::command_pattern::matches_stars;
use super::path_pattern::Anchors;
use super::policy::Entry;
use super::rule::{Rule, Target, matches_domain, matches_name};
use super::{Call, Mode, Policy, paths};
use crate::words::base_name;
use crate::{Cause, Decision, Gap, Verdict};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
}

/// Collects the rules that match a call, and the gaps that they leave.
pub(super) struct Judge<'a> {
    pub policy: &'a Policy,
    pub mode: Mode,
    pub cwd: &'a str,
    pub matched: Vec<&'a Entry>,
    pub gaps: Vec<Gap>,
}

impl<'a> Judge<'a> {
    pub fn new(policy: &'a Policy, call: &'a Call, mode: Mode) -> Self {
        let cwd = call.cwd.as_deref().unwrap_or(&policy.project);
        let mut judge = Self { policy, mode, cwd, matched: Vec::new(), gaps: Vec::new() };
        judge.examine(call);
        judge
    }

    fn examine(&mut self, call: &Call) {
        self.restrict(&call.tool, |rule| rule.names(&call.tool) && matches_call(rule, call));
        let granted = self.grant(|rule| rule.names(&call.tool) && matches_call(rule, call))
            || self.mode == Mode::BypassPermissions;
        let unjudged = |list| self.rules(list).any(|entry| entry.rule.is_unjudged() && entry.rule.names(&call.tool));
        if unjudged(Decision::Deny) || unjudged(Decision::Ask) || (!granted && unjudged(Decision::Allow)) {
            return self.unchecked(&call.tool, "a tool whose rules failstream cannot judge");
        }
        match &call.action {
            Action::Run(line) => self.examine_line(line, granted),
            Action::Read(path) => self.examine_file(path, Access::Read, granted),
            Action::Write(path) => self.examine_file(path, Access::Write, granted),
            Action::Question => self.unchecked(&call.tool, "a question to the person"),
            Action::Unreadable if !granted || self.has_restrictions() => {
                self.unchecked(&call.tool, "an input that cannot be read")
            }
            Action::Foreign if self.restricts_commands_or_paths() => {
                self.unchecked(&call.tool, "a command or path that cannot be checked against deny rules")
            }
            Action::Free | Action::Delegate { .. } | Action::Unreadable => {}
            _ if granted => {}
            Action::Fetch { host } => self.gaps.push(Gap::new(host, Cause::NoRule)),
            Action::Skill { name } => self.gaps.push(Gap::new(name, Cause::NoRule)),
            Action::Foreign | Action::Other => self.gaps.push(Gap::new(&call.tool, Cause::NoRule)),
        }
    }

    fn examine_file(&mut self, path: &str, access: Access, granted: bool) {
        let spellings = self.spellings(path, self.cwd);
        for path in spellings.clone() {
            self.deny_path(&path, access);
            let tool = if access == Access::Read { "Read" } else { "Edit" };
            if let Some(entry) = self.path_rule(Decision::Ask, tool, &path) {
                self.matched.push(entry);
                self.gaps.push(Gap::new(&path, Cause::AskRule));
            }
            if access == Access::Write {
                self.guard_write(&path);
            } else {
                self.guard_name(&path);
            }
        }
        if let Some(link) = spellings.last().filter(|path| access == Access::Write && self.is_link(path)) {
            self.unchecked(link, "a write to a symbolic link, which the client refuses");
        }
        if !granted {
            self.require_path(&spellings, access, self.mode == Mode::AcceptEdits);
        }
    }

    /// Whether the file itself is a link, and not only a folder above it.
    fn is_link(&self, path: &str) -> bool {
        let real = |path: &str| self.policy.links.resolve(path).unwrap_or_else(|| path.to_owned());
        let folder = paths::parent(path);
        self.policy.links.resolve(path).is_some_and(|target| target != paths::absolute(base_name(path), &real(folder)))
    }

    pub fn decision(&self) -> Decision {
        match self.mode {
            _ if self.matched.iter().any(|entry| entry.rule.list == Decision::Deny) => Decision::Deny,
            _ if self.gaps.is_empty() => Decision::Allow,
            Mode::DontAsk => Decision::Deny,
            _ => Decision::Ask,
        }
    }

    pub fn verdict(mut self) -> Verdict {
        let decision = self.decision();
        let first = |list| self.matched.iter().copied().find(|entry| entry.rule.list == list);
        let (entry, reason) = if let Some(entry) = first(Decision::Deny) {
            self.gaps.clear();
            (Some(entry), "a deny rule covers it".to_owned())
        } else if self.gaps.is_empty() {
            let entry = first(Decision::Allow);
            let reason = match (entry, self.mode) {
                (Some(_), _) => "allow rules cover all that needs one",
                (None, Mode::AcceptEdits | Mode::BypassPermissions) => "it needs no rule in this mode",
                (None, _) => "it needs no rule",
            };
            (entry, reason.to_owned())
        } else {
            self.gaps.dedup();
            let refusal = if self.mode == Mode::DontAsk { "the mode dontAsk refuses what would ask: " } else { "" };
            (first(Decision::Ask), format!("{refusal}{}", Gap::summary(&self.gaps)))
        };
        Verdict {
            decision,
            rule: entry.map(|entry| entry.rule.text.clone()),
            file: entry.and_then(|entry| entry.file.clone()),
            reason,
            uncovered: self.gaps,
        }
    }

    pub fn rules(&self, list: Decision) -> impl Iterator<Item = &'a Entry> + use<'a> {
        self.policy.entries.iter().map(|entry| &**entry).filter(move |entry| entry.rule.list == list)
    }

    pub fn has_restrictions(&self) -> bool {
        self.policy.entries.iter().any(|entry| entry.rule.list != Decision::Allow)
    }

    fn restricts_commands_or_paths(&self) -> bool {
        let mut rules = self.rules(Decision::Deny).chain(self.rules(Decision::Ask)).map(|entry| &entry.rule);
        rules.any(|rule| rule.is_about_paths() || rule.names("Bash"))
    }

    /// Records the deny and ask rules that match `part`.
    pub fn restrict(&mut self, part: &str, matches: impl Fn(&Rule) -> bool) {
        for entry in self.rules(Decision::Deny).chain(self.rules(Decision::Ask)) {
            if matches(&entry.rule) {
                self.matched.push(entry);
                self.gaps.push(Gap::new(part, Cause::AskRule));
            }
        }
    }

    /// Records the allow rules that match, and tells whether there was one.
    pub fn grant(&mut self, matches: impl Fn(&Rule) -> bool) -> bool {
        let before = self.matched.len();
        for entry in self.rules(Decision::Allow).filter(|entry| matches(&entry.rule)) {
            // The mode `auto` sets broad rules aside.
            if self.mode != Mode::Auto || !entry.rule.allows_any_program() {
                self.matched.push(entry);
            }
        }
        self.matched.len() > before
    }

    /// The absolute path and, if it leads through a link, the real one. Both must pass.
    pub fn spellings(&self, path: &str, base: &str) -> Vec<String> {
        let policy = self.policy;
        if path.trim() != path {
            // The client drops the spaces around a path.
            return [self.spellings(path.trim(), base), vec![paths::expand(path, base, &policy.home)]].concat();
        }
        let path = paths::expand(path, base, &policy.home);
        let real = policy.links.resolve(&path).map(|real| {
            // The project may itself be reached through a link.
            let inside = policy.real_project.as_ref().and_then(|project| paths::below(&real, project));
            inside.map_or_else(|| real.clone(), |rest| paths::absolute(rest, &policy.project))
        });
        real.filter(|real| *real != path).into_iter().chain([path]).collect()
    }

    /// A `Read` deny also stops writing.
    pub fn deny_path(&mut self, path: &str, access: Access) {
        self.matched.extend(self.path_rule(Decision::Deny, "Read", path));
        if access == Access::Write {
            self.matched.extend(self.path_rule(Decision::Deny, "Edit", path));
        }
    }

    /// The checks on writing that no allow rule lifts.
    pub fn guard_write(&mut self, path: &str) {
        match self.mode {
            Mode::BypassPermissions => {}
            Mode::Plan => self.gaps.push(Gap::new(path, Cause::Unchecked("a write in plan mode"))),
            _ if paths::is_protected(path) => self.gaps.push(Gap::new(path, Cause::ProtectedPath)),
            _ => self.guard_name(path),
        }
    }

    fn guard_name(&mut self, path: &str) {
        if self.mode != Mode::BypassPermissions && paths::is_ambiguous(path) {
            self.unchecked(path, "a name that is ambiguous on some file systems");
        }
    }

    pub fn unchecked(&mut self, text: &str, shape: &'static str) {
        self.gaps.push(Gap::new(text, Cause::Unchecked(shape)));
    }

    /// Leaves a gap unless the working folders cover every spelling of a path, or else rules do.
    pub fn require_path(&mut self, spellings: &[String], access: Access, may_write_inside: bool) {
        let is_inside = spellings.iter().all(|path| self.is_in_working_folder(path));
        if !(is_inside && (access == Access::Read || may_write_inside)) {
            spellings.iter().for_each(|path| self.require_path_rule(path, access));
        }
    }

    /// An `Edit` allow also reads.
    fn require_path_rule(&mut self, path: &str, access: Access) {
        let edit = self.path_rule(Decision::Allow, "Edit", path);
        let (entry, cause) = match access {
            Access::Read => (self.path_rule(Decision::Allow, "Read", path).or(edit), Cause::ReadOutside),
            Access::Write => (edit, Cause::Write),
        };
        match entry {
            Some(entry) => self.matched.push(entry),
            None => self.gaps.push(Gap::new(path, cause)),
        }
    }

    fn is_in_working_folder(&self, path: &str) -> bool {
        let mut folders = self.policy.additional_folders.iter().chain([&self.policy.project]);
        // The client never stays outside its working folders, so a call that ran elsewhere
        // belongs to a session started elsewhere, such as in another worktree.
        if folders.clone().any(|folder| paths::is_within(self.cwd, folder)) {
            folders.any(|folder| paths::is_within(path, folder))
        } else {
            paths::is_within(path, self.cwd)
                || self.policy.additional_folders.iter().any(|folder| paths::is_within(path, folder))
        }
    }

    pub fn path_rule(&self, list: Decision, tool: &str, path: &str) -> Option<&'a Entry> {
        let mut found: Vec<&Entry> = Vec::new();
        for entry in self.rules(list).filter(|entry| entry.rule.tool == tool) {
            let Target::Path(pattern) = &entry.rule.target else { continue };
            let anchors = Anchors { home: &self.policy.home, settings: &entry.anchor, cwd: self.cwd };
            match (pattern.matches(path, &anchors), pattern.negated) {
                (false, _) => {}
                (true, false) => found.push(entry),
                // One file's exception does not lift another file's restriction.
                (true, true) => found.retain(|earlier| list != Decision::Allow && earlier.file != entry.file),
            }
        }
        found.first().copied()
    }
}

/// Whether a rule that names the call's tool matches the call as a whole.
fn matches_call(rule: &Rule, call: &Call) -> bool {
    match (&rule.target, &call.action) {
        (Target::WholeTool, _) => true,
        (Target::Parameter { name, value }, _) => {
            call.parameters.iter().any(|(field, text)| field == name && matches_stars(value, text))
        }
        (Target::Domain(pattern), Action::Fetch { host }) => matches_domain(pattern, host),
        (Target::Name(pattern), Action::Delegate { kind: name } | Action::Skill { name }) => {
            matches_name(pattern, name)
        }
        _ => false,
    }
}
