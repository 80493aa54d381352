//! Finds permissions that do nothing, and those that do too much.

use super::judge::MOVES;
use super::layer::{BASH, Rule};
use super::{Policy, wildcard};
use crate::audit::{Listed, audit};
use crate::commands::Command;
use crate::programs::{completes_to_any_program, leads_to_any_program};
use crate::words::listed;
use crate::{AuditItem, Decision};

pub(super) fn audit_policy(
    policy: &Policy,
    commands: &[&Command],
    holds_secret: &dyn Fn(&str) -> bool,
) -> Vec<AuditItem> {
    let broken = policy.layers.iter().filter_map(|layer| {
        let reason = format!("OpenCode cannot load the file: {}", layer.settings.as_ref().err()?);
        Some(AuditItem::ignored_file(&layer.path, layer.scope, reason))
    });
    let rules = &policy.rules;
    let parts = || commands.iter().flat_map(|it| &it.syntax).flat_map(|syntax| &syntax.parts);
    // Where every command runs anyway, an allow rule opens nothing.
    let is_guarded =
        rules.iter().rfind(|it| policy.applies(it, BASH, "*")).is_some_and(|it| it.decision != Decision::Allow);
    let listed = rules.iter().map(|rule| {
        let is_command = rule.permission == BASH && rule.pattern != "*";
        Listed {
            text: if is_command { rule.pattern.clone() } else { format!("{}: {}", rule.permission, rule.pattern) },
            list: rule.decision,
            file: &policy.layers[rule.layer].path,
            scope: policy.layers[rule.layer].scope,
            flaw: flaw(rule),
            covers_any_program: is_command && is_guarded && covers_any_program(&rule.pattern),
            is_unused: is_command
                && !commands.is_empty()
                && !parts().any(|it| policy.applies(rule, BASH, &it.statement)),
        }
    });
    let preempts = |first: usize, second: usize| {
        let (one, other) = (&rules[first], &rules[second]);
        first > second
            && wildcard::covers(&one.permission, &other.permission)
            && wildcard::covers(&one.pattern, &other.pattern)
    };
    audit(broken.collect(), &Vec::from_iter(listed), preempts, holds_secret)
}

fn flaw(rule: &Rule) -> Option<&'static str> {
    let spans_operator =
        || failstream_shell::split(&rule.pattern).is_some_and(|all| all.iter().filter(|it| !it.nested).count() > 1);
    match rule.permission.as_str() {
        "read" | "edit" if rule.pattern.starts_with(['/', '~']) => {
            Some("the client matches paths relative to the project")
        }
        BASH if rule.pattern.split(' ').next().is_some_and(|program| listed(MOVES, program)) => {
            Some("a change of folder is held only against `external_directory`")
        }
        BASH if spans_operator() => {
            Some("each part of a compound command is matched alone, so a rule cannot span an operator")
        }
        _ => None,
    }
}

fn covers_any_program(pattern: &str) -> bool {
    let Some((head, _)) = pattern.split_once('*').filter(|_| pattern.ends_with('*')) else { return false };
    let words: Vec<&str> = head.split_whitespace().collect();
    let is_last_star = head.len() + 1 == pattern.len();
    match head.ends_with(' ') {
        true => is_last_star && leads_to_any_program(&words),
        false => (is_last_star || words.is_empty()) && completes_to_any_program(&words),
    }
}
