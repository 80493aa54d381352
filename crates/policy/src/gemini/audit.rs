//! Finds policies that do nothing, and those that do too much. None counts as unused, since other projects may need it.

use super::locations::{Source, Unused};
use super::rule::{Mode, Pattern, Rule};
use crate::AuditItem;
use crate::audit::{Listed, audit};
use crate::programs::leads_to_any_program;

pub(super) fn audit_sources(sources: &[Source], holds_secret: &dyn Fn(&str) -> bool) -> Vec<AuditItem> {
    let (mut ignored, mut rules, mut listed) = (Vec::new(), Vec::new(), Vec::new());
    for Source { path, scope, rules: own } in sources {
        if let Err(Unused::Ignored(why)) = own {
            let reason = format!("Gemini CLI ignores the whole file, deny rules included: {why}");
            ignored.push(AuditItem::ignored_file(path, *scope, reason));
        }
        // The deny rule that a list in the settings implies is written nowhere.
        let is_written = |rule: &&Rule| rule.decision == crate::Decision::Allow || !path.ends_with("settings.json");
        for rule in own.iter().flatten().filter(is_written) {
            rules.push(rule);
            listed.push(Listed {
                text: rule.to_string(),
                list: rule.decision,
                file: path,
                scope: *scope,
                flaw: rule.flaw(),
                covers_any_program: covers_any_program(rule),
                is_unused: false,
            });
        }
    }
    let preempts = |first: usize, second: usize| {
        let (one, other) = (rules[first], rules[second]);
        covers(one, other) && (one.rank, second) > (other.rank, first)
    };
    audit(ignored, &listed, preempts, holds_secret)
}

fn covers_any_program(rule: &Rule) -> bool {
    let is_open = match &rule.pattern {
        Pattern::Any => true,
        Pattern::Prefix(prefix) => {
            !prefix.contains(['"', '\'']) && leads_to_any_program(&Vec::from_iter(prefix.split_whitespace()))
        }
        Pattern::Command(regex) | Pattern::Arguments(regex) => matches!(regex.as_str(), "." | ".*" | ".+"),
    };
    is_open && [Mode::Default, Mode::AutoEdit].into_iter().any(|mode| rule.is_about_commands(mode))
}

fn covers(wide: &Rule, narrow: &Rule) -> bool {
    let by_pattern = match (&wide.pattern, &narrow.pattern) {
        (Pattern::Prefix(wide), Pattern::Prefix(narrow)) => format!("{narrow} ").starts_with(&format!("{wide} ")),
        (wide, narrow) => *wide == Pattern::Any || wide == narrow,
    };
    let by_mode =
        wide.modes.is_empty() || (!narrow.modes.is_empty() && narrow.modes.iter().all(|it| wide.modes.contains(it)));
    by_pattern
        && by_mode
        && (wide.tool == "*" || wide.tool == narrow.tool)
        && wide.interactive.is_none_or(|it| Some(it) == narrow.interactive)
        && !wide.is_special
}
