//! The permission rules of a project, whichever agent's they are.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::path::Path;

use failstream_policy::{AuditItem, Boundary, Choice, Decision, RuleError, edit};
use serde_json::Value;

use crate::history::PastCall;

pub type SecretTest<'a> = &'a (dyn Fn(&str) -> bool + Sync);

/// A call is refused, by this rule or else by the mode.
pub struct Denial {
    pub rule: Option<String>,
}

/// The calls that it is given are all of its own agent: a `Project` holds no others.
pub trait Rules: Debug + Send + Sync {
    /// As if no file held a rule.
    fn blank(&self) -> Box<dyn Rules>;

    fn with(&self, list: Decision, rules: &[String]) -> Result<Box<dyn Rules>, RuleError>;

    /// As if no file held these rules.
    fn without(&self, list: Decision, rules: &[String]) -> Box<dyn Rules>;

    /// A text that changes with all that was read to load them, and is the same in every process. Only its hash is kept.
    fn fingerprint(&self) -> String;

    fn decide(&self, call: &PastCall) -> Decision;

    /// For a command in the project's folder, in the mode of the call `like`, or else in the strictest usual one.
    fn decide_command(&self, command: &str, like: Option<&PastCall>) -> Decision;

    fn denial(&self, call: &PastCall) -> Option<Denial>;

    /// The narrowest safe allow rules for these calls. The choice's indexes point into them.
    fn choose(&self, calls: &[&PastCall], min_sessions: usize) -> Choice;

    /// Whether rules decide the calls that meet such a boundary.
    fn govern(&self, boundary: &Boundary) -> bool;

    fn deny_rule(&self, boundary: &Boundary) -> Option<String>;

    /// Whether a file already holds the rule, even one that waits for trust.
    fn hold(&self, list: Decision, rule: &str) -> bool;

    /// False if a script or a hook would take the command past a restriction.
    fn permit_in_script(&self, command: &str) -> bool;

    /// Why the client will pass over rules of `list` that were just written to a file.
    fn why_ignored(&self, list: Decision, file: &Path) -> Option<String>;

    /// Whether the call runs unasked, but in a sandbox that an allow rule would let it leave.
    fn confine(&self, _call: &PastCall) -> bool {
        false
    }

    /// False if adding these rules to any others leaves the call's decision as it is.
    fn may_touch(&self, _call: &PastCall) -> bool {
        true
    }

    /// Completes what the log says of the calls' modes. The calls are a project's, the oldest first.
    fn settle_modes(&self, _calls: &mut [PastCall]) {}

    /// Each path at which decisions looked for a symbolic link, with where it led.
    fn links_seen(&self) -> BTreeMap<String, Option<String>> {
        BTreeMap::new()
    }

    /// A message for each file that counts, and whose rules are not known.
    fn faults(&self) -> Vec<String> {
        Vec::new()
    }

    /// A warning for each tool whose rules cannot be judged.
    fn unjudged(&self) -> BTreeSet<String> {
        BTreeSet::new()
    }

    fn has_stop_hook(&self, _command: &str) -> bool {
        false
    }

    fn overrides_skill(&self, _name: &str) -> bool {
        false
    }

    /// The value that the settings give to an environment variable.
    fn setting(&self, _name: &str) -> Option<String> {
        None
    }

    fn audit(&self, _calls: &[&PastCall], _holds_secret: SecretTest) -> Vec<AuditItem> {
        Vec::new()
    }

    /// The edit that removes an item of the audit, if failstream can make it.
    fn removal(&self, _item: &AuditItem) -> Option<edit::Change> {
        None
    }

    /// Whether one of the capability graph's typical calls passes unasked.
    fn grant(&self, _tool: &str, _input: &Value) -> bool {
        false
    }

    /// The hosts and servers that allow rules name, as the capability graph's resources with their access.
    fn named_resources(&self) -> Vec<(String, &'static str)> {
        Vec::new()
    }
}

/// Of an agent that gets instructions only. No rule can be added, and nothing is known to pass.
#[derive(Debug)]
pub(super) struct NoRules;

impl Rules for NoRules {
    fn blank(&self) -> Box<dyn Rules> {
        Box::new(Self)
    }

    fn with(&self, _: Decision, rules: &[String]) -> Result<Box<dyn Rules>, RuleError> {
        let refuse = |rule: &String| Err(RuleError { rule: rule.clone(), reason: "the agent has no known rules" });
        rules.first().map_or_else(|| Ok(self.blank()), refuse)
    }

    fn without(&self, _: Decision, _: &[String]) -> Box<dyn Rules> {
        self.blank()
    }

    fn fingerprint(&self) -> String {
        String::new()
    }

    fn decide(&self, _: &PastCall) -> Decision {
        Decision::Ask
    }

    fn decide_command(&self, _: &str, _: Option<&PastCall>) -> Decision {
        Decision::Ask
    }

    fn denial(&self, _: &PastCall) -> Option<Denial> {
        None
    }

    fn choose(&self, _: &[&PastCall], _: usize) -> Choice {
        Choice::default()
    }

    fn govern(&self, _: &Boundary) -> bool {
        false
    }

    fn deny_rule(&self, _: &Boundary) -> Option<String> {
        None
    }

    fn hold(&self, _: Decision, _: &str) -> bool {
        false
    }

    fn permit_in_script(&self, _: &str) -> bool {
        false
    }

    fn why_ignored(&self, _: Decision, _: &Path) -> Option<String> {
        None
    }
}
