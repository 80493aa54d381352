//! The rules of an agent of which only shell commands are judged: Gemini CLI and OpenCode.

use std::path::Path;

use failstream_policy::commands::{Command, CommandRules};
use failstream_policy::{AuditItem, AuditKind, Boundary, Choice, Decision, RuleError};

use super::interface::{Checked, TypedCall, in_words};
use super::rules::{Denial, Rules, SecretTest};
use crate::history::PastCall;

const SHELL_TOOLS: [&str; 3] = ["run_shell_command", "bash", "shell"];

#[derive(Debug)]
pub(super) struct Commands<P>(pub P);

/// `folder_key` is the parameter of the shell tool that says where to run.
pub(super) fn check(
    policy: &impl CommandRules,
    call: &TypedCall,
    folder_key: &str,
    warn: &mut dyn FnMut(String),
) -> Checked {
    if !SHELL_TOOLS.iter().any(|tool| call.tool.trim().eq_ignore_ascii_case(tool)) {
        return Err("of this agent's calls, failstream judges only shell commands; use --tool shell".into());
    }
    let text =
        call.input["command"].as_str().ok_or(r#"--input must hold the command, as in {"command": "npm test"}"#)?;
    for item in policy.audit(&[], &|_| false).iter().filter(|item| item.kind == AuditKind::IgnoredFile) {
        warn(format!("{}: {}", item.file.display(), item.reason));
    }
    Ok(in_words(policy.decide(&Command::new(text, call.input[folder_key].as_str()))))
}

fn parsed(call: &PastCall) -> &Command {
    let input = &call.request.input;
    call.request
        .read(|| Command::new(&input.moved(input.command()), input.cwd.as_ref().map(|it| input.moved(it)).as_deref()))
}

impl<P: CommandRules> Rules for Commands<P> {
    fn blank(&self) -> Box<dyn Rules> {
        Box::new(Self(self.0.blank()))
    }

    fn with(&self, list: Decision, rules: &[String]) -> Result<Box<dyn Rules>, RuleError> {
        Ok(Box::new(Self(self.0.with_rules(list, rules)?)))
    }

    fn without(&self, list: Decision, rules: &[String]) -> Box<dyn Rules> {
        Box::new(Self(rules.iter().fold(self.0.clone(), |policy, rule| policy.without_rule(list, rule))))
    }

    fn fingerprint(&self) -> String {
        format!("{:?}", self.0)
    }

    fn decide(&self, call: &PastCall) -> Decision {
        self.0.decide(parsed(call)).decision
    }

    fn decide_command(&self, command: &str, _: Option<&PastCall>) -> Decision {
        self.0.decide(&Command::new(command, None)).decision
    }

    fn denial(&self, call: &PastCall) -> Option<Denial> {
        let verdict = self.0.decide(parsed(call));
        (verdict.decision == Decision::Deny).then_some(Denial { rule: verdict.rule })
    }

    fn choose(&self, calls: &[&PastCall], min_sessions: usize) -> Choice {
        let prompts: Vec<_> = calls.iter().map(|call| call.as_prompt(parsed(call), ())).collect();
        self.0.choose_allow_rules(&prompts, min_sessions)
    }

    fn govern(&self, boundary: &Boundary) -> bool {
        matches!(boundary, Boundary::Command(_))
    }

    fn deny_rule(&self, boundary: &Boundary) -> Option<String> {
        let Boundary::Command(form) = boundary else { return None };
        P::rule_for_form(form)
    }

    fn hold(&self, list: Decision, rule: &str) -> bool {
        self.0.holds(list, rule)
    }

    fn permit_in_script(&self, command: &str) -> bool {
        self.decide_command(command, None) == Decision::Allow
    }

    fn why_ignored(&self, _: Decision, file: &Path) -> Option<String> {
        let advice = "the client takes no rule from it; `failstream rules audit` may say why";
        (!self.0.reads(file)).then(|| format!("{}: {advice}", file.display()))
    }

    fn faults(&self) -> Vec<String> {
        self.0.faults()
    }

    fn audit(&self, calls: &[&PastCall], holds_secret: SecretTest) -> Vec<AuditItem> {
        self.0.audit(&Vec::from_iter(calls.iter().map(|call| parsed(call))), holds_secret)
    }
}
