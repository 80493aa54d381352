//! Claude Code's permission rules in one project.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use failstream_policy::claude_code::{Call, Policy};
use failstream_policy::{AuditItem, Boundary, Choice, Decision, RuleError, edit};
use serde_json::Value;

use super::calls::{self, mode, outline, parsed};
use crate::agent::rules::{Denial, Rules, SecretTest};
use crate::history::PastCall;

#[derive(Debug)]
pub(super) struct Settings {
    pub policy: Policy,
    pub project: PathBuf,
}

impl Settings {
    fn holding(&self, policy: Policy) -> Box<dyn Rules> {
        Box::new(Self { policy, project: self.project.clone() })
    }
}

/// The rules themselves are not shown, since they may hold secrets.
pub(super) fn unjudged(policy: &Policy) -> BTreeSet<String> {
    let warning = |(tool, file): (&str, Option<&Path>)| {
        let place = file.map_or_else(|| "that you gave".to_owned(), |file| format!("in {}", file.display()));
        format!("failstream cannot match the {tool} rules {place}: a call that they could decide counts as asking")
    };
    policy.unjudged_tools().map(warning).collect()
}

impl Rules for Settings {
    fn blank(&self) -> Box<dyn Rules> {
        self.holding(Policy::from_files(&self.project, None, Vec::new()))
    }

    fn with(&self, list: Decision, rules: &[String]) -> Result<Box<dyn Rules>, RuleError> {
        Ok(self.holding(self.policy.with_rules(list, rules)?))
    }

    fn without(&self, list: Decision, rules: &[String]) -> Box<dyn Rules> {
        self.holding(self.policy.without_rules(list, rules))
    }

    fn fingerprint(&self) -> String {
        self.policy.fingerprint()
    }

    fn decide(&self, call: &PastCall) -> Decision {
        self.policy.decision(&parsed(&call.request), mode(call))
    }

    fn decide_command(&self, command: &str, like: Option<&PastCall>) -> Decision {
        self.policy.decision(&Call::bash(command, None), like.map(mode).unwrap_or_default())
    }

    fn denial(&self, call: &PastCall) -> Option<Denial> {
        let verdict = self.policy.decide(&parsed(&call.request), mode(call));
        (verdict.decision == Decision::Deny).then_some(Denial { rule: verdict.rule })
    }

    fn choose(&self, calls: &[&PastCall], min_sessions: usize) -> Choice {
        let prompts: Vec<_> = calls.iter().map(|call| call.as_prompt(&*call.request, mode(call))).collect();
        self.policy.choose_lazily(&prompts, parsed, min_sessions)
    }

    fn govern(&self, _: &Boundary) -> bool {
        true
    }

    fn deny_rule(&self, boundary: &Boundary) -> Option<String> {
        self.policy.deny_rule(boundary)
    }

    fn hold(&self, list: Decision, rule: &str) -> bool {
        self.policy.files().iter().any(|file| file.voided.is_none() && file.rules(list).any(|known| known == rule))
    }

    fn permit_in_script(&self, command: &str) -> bool {
        self.policy.could_safely_allow(&Call::bash(command, None))
    }

    fn why_ignored(&self, list: Decision, path: &Path) -> Option<String> {
        let is_untrusted = self.policy.files().iter().any(|file| file.untrusted && file.path == path);
        (list == Decision::Allow && is_untrusted)
            .then(|| format!("the client ignores allow rules in {} until you trust the workspace", path.display()))
    }

    fn may_touch(&self, call: &PastCall) -> bool {
        self.policy.may_touch(outline(&call.request), call.request.input.command())
    }

    fn settle_modes(&self, calls: &mut [PastCall]) {
        calls::settle_modes(calls, self.policy.default_mode());
    }

    fn links_seen(&self) -> BTreeMap<String, Option<String>> {
        self.policy.links_seen()
    }

    fn unjudged(&self) -> BTreeSet<String> {
        unjudged(&self.policy)
    }

    fn has_stop_hook(&self, command: &str) -> bool {
        self.policy.files().iter().any(|file| file.has_stop_hook(command))
    }

    fn overrides_skill(&self, name: &str) -> bool {
        self.policy.files().iter().any(|file| file.overrides_skill(name))
    }

    fn setting(&self, name: &str) -> Option<String> {
        self.policy.files().iter().find_map(|file| file.env(name))
    }

    fn audit(&self, calls: &[&PastCall], holds_secret: SecretTest) -> Vec<AuditItem> {
        self.policy.audit_lazily(calls.iter().map(|call| parsed(&call.request)), holds_secret)
    }

    fn removal(&self, item: &AuditItem) -> Option<edit::Change> {
        self.policy.removal(item)
    }

    fn grant(&self, tool: &str, input: &Value) -> bool {
        self.policy.decision(&Call::new(tool, input, None), self.policy.default_mode()) == Decision::Allow
    }

    fn named_resources(&self) -> Vec<(String, &'static str)> {
        let resources = self.policy.files().iter().flat_map(|file| file.rules(Decision::Allow)).filter_map(|rule| {
            let host = rule.strip_prefix("WebFetch(domain:").and_then(|rest| rest.strip_suffix(')'));
            let server = rule.strip_prefix("mcp__").and_then(|rest| rest.split("__").next());
            host.map(|host| (format!("host:{}", host.to_lowercase()), "read"))
                .or(server.map(|it| (format!("mcp:{it}"), "execute")))
        });
        resources.collect()
    }
}
