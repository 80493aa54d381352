//! Codex: `AGENTS.md`, and prefix rules that take commands out of its sandbox.

use std::path::{Path, PathBuf};

use failstream_policy::codex::{self, Call, Fate, Locations, Mode, Policy};
use failstream_policy::{AuditItem, Boundary, Choice, Decision, RuleError, Scope, edit};
use serde_json::Value;

use super::folders::Place;
use super::interface::{Agent, Capabilities, Checked, TypedCall, in_words};
use super::rules::{Denial, Rules, SecretTest};
use crate::change::Change;
use crate::history::PastCall;
use crate::trim::Compaction;

const HOME: &str = "CODEX_HOME";

const LEAVES_SANDBOX: &str = "In Codex an allow rule means \"run outside the sandbox\": every matching command gets \
    your files and your network unasked, also one that would have run inside. A rule for a program covers any file \
    of that name.";

#[derive(Debug)]
pub(super) struct Codex;

fn locations(place: &Place) -> Locations {
    Locations {
        project: place.project.clone(),
        user_dir: place.variable(HOME).or_else(|| place.in_home(".codex")),
        managed_dir: place.folders.managed.clone().or_else(Locations::default_managed_dir),
        extra_rules: None,
    }
}

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            has_rules: true,
            compaction: Some(Compaction::ByHand { key: "model_auto_compact_token_limit", file: "Codex's config.toml" }),
            rule_start: Some(codex::RULE_START),
            rules_name_their_decision: true,
            sandbox_warning: Some(LEAVES_SANDBOX),
            ..Capabilities::INSTRUCTIONS_ONLY
        }
    }

    fn folder_variables(&self) -> &'static [&'static str] {
        &[HOME]
    }

    fn instruction_file(&self, place: &Place, scope: Scope) -> Option<PathBuf> {
        let folder = match scope {
            Scope::Project => place.project.clone(),
            Scope::User => locations(place).user_dir?,
            _ => return None,
        };
        // Where there is an override, Codex reads nothing else.
        let overriding = folder.join("AGENTS.override.md");
        Some(if overriding.is_file() { overriding } else { folder.join("AGENTS.md") })
    }

    fn settings_file(&self, place: &Place, scope: Option<Scope>) -> Option<PathBuf> {
        locations(place).rules_path(scope.unwrap_or(Scope::Project))
    }

    fn hook_file(&self, place: &Place, scope: Scope) -> Option<PathBuf> {
        Some(locations(place).rules_path(scope)?.parent()?.with_file_name("hooks.json"))
    }

    fn distrust_of_hook(&self, place: &Place, file: &Path, command: &str) -> Option<String> {
        let content: Value = serde_json::from_str(&edit::read_file(file).ok()??).ok()?;
        let is_approved = |(event, groups): (&String, &Value)| {
            let ours = groups.as_array().and_then(|all| all.iter().position(|it| it["hooks"][0]["command"] == command));
            let letters =
                event.chars().flat_map(|it| it.is_uppercase().then_some('_').into_iter().chain(it.to_lowercase()));
            ours.is_none_or(|group| {
                locations(place).has_approved_hook(file, &String::from_iter(letters.skip(1)), group)
            })
        };
        let advice = "Codex skips it until you approve it. Start `codex` in a terminal, and it will ask.";
        (!content["hooks"].as_object()?.iter().all(is_approved)).then(|| advice.to_owned())
    }

    fn settings_edits(&self, _: &Place, _: &Path, change: &Change) -> Result<Vec<edit::Change>, RuleError> {
        Ok(change.new_rules().map(|(_, rule)| edit::Change::AppendRule { rule: rule.clone() }).collect())
    }

    fn rules(&self, place: &Place) -> Box<dyn Rules> {
        Box::new(Policy::load(&locations(place)))
    }

    fn check_rule(&self, rule: &str, list: Decision) -> Result<Option<String>, RuleError> {
        codex::check_rule(rule, list).map(|()| None)
    }

    fn check_call(&self, place: &Place, call: TypedCall, warn: &mut dyn FnMut(String)) -> Checked {
        let locations = Locations { extra_rules: call.extra_file, ..locations(place) };
        let policy = Policy::load(&locations);
        Policy::faults(&policy).for_each(&mut *warn);
        policy.files().iter().filter(|file| file.untrusted).for_each(|file| warn(untrusted(&file.path)));
        let mut mode = locations.default_mode();
        if let Some(name) = call.mode {
            mode.approval = name.parse()?;
        }
        Ok(in_words(policy.decide(&Call::new(call.tool, call.input), mode)))
    }
}

fn untrusted(file: &Path) -> String {
    format!("Codex ignores {} until you trust the project", file.display())
}

/// Its syntax is only the command's words, so all of it is kept.
fn parsed(call: &PastCall) -> &Call {
    let input = &call.request.input;
    call.request.read(|| Call::script(input.command()).escalated(input.is_escalated).batch(input.is_batch))
}

fn mode(call: &PastCall) -> Mode {
    Mode::named(call.mode.as_deref(), call.request.input.sandbox.as_deref())
}

impl Rules for Policy {
    fn blank(&self) -> Box<dyn Rules> {
        Box::new(Self::default())
    }

    fn with(&self, list: Decision, rules: &[String]) -> Result<Box<dyn Rules>, RuleError> {
        Ok(Box::new(self.with_rules(list, rules)?))
    }

    fn without(&self, list: Decision, rules: &[String]) -> Box<dyn Rules> {
        Box::new(self.without_rules(list, rules))
    }

    fn fingerprint(&self) -> String {
        format!("{:?}", self.files())
    }

    fn decide(&self, call: &PastCall) -> Decision {
        Policy::decide(self, parsed(call), mode(call)).decision.into()
    }

    fn decide_command(&self, command: &str, like: Option<&PastCall>) -> Decision {
        Policy::decide(self, &Call::script(command), like.map(mode).unwrap_or_default()).decision.into()
    }

    fn denial(&self, call: &PastCall) -> Option<Denial> {
        // The other approval policies refuse some calls before any rule is looked at.
        let verdict = Policy::decide(self, parsed(call), Mode::default());
        (Decision::from(verdict.decision) == Decision::Deny).then_some(Denial { rule: verdict.rule })
    }

    fn confine(&self, call: &PastCall) -> bool {
        Policy::decide(self, parsed(call), mode(call)).decision == Fate::Sandboxed
    }

    fn choose(&self, calls: &[&PastCall], min_sessions: usize) -> Choice {
        let prompts: Vec<_> = calls.iter().map(|call| call.as_prompt(parsed(call), mode(call))).collect();
        self.choose_allow_rules(&prompts, min_sessions)
    }

    fn govern(&self, boundary: &Boundary) -> bool {
        matches!(boundary, Boundary::Command(_))
    }

    fn deny_rule(&self, boundary: &Boundary) -> Option<String> {
        let Boundary::Command(form) = boundary else { return None };
        codex::forbidding_rule(form)
    }

    fn hold(&self, _: Decision, rule: &str) -> bool {
        self.holds(rule)
    }

    fn permit_in_script(&self, command: &str) -> bool {
        self.decide_command(command, None) == Decision::Allow
    }

    fn why_ignored(&self, _: Decision, path: &Path) -> Option<String> {
        match self.files().iter().find(|file| file.path == path) {
            Some(file) => file.untrusted.then(|| untrusted(path)),
            None => {
                Some(format!("Codex does not load {}: it reads only regular `rules/*.rules` files", path.display()))
            }
        }
    }

    fn faults(&self) -> Vec<String> {
        Policy::faults(self).collect()
    }

    fn audit(&self, calls: &[&PastCall], holds_secret: SecretTest) -> Vec<AuditItem> {
        Policy::audit(self, &Vec::from_iter(calls.iter().map(|call| parsed(call))), holds_secret)
    }
}
