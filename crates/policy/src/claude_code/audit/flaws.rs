//! What can be told about a rule from its own text.

use crate::Decision;
use crate::audit::{MAX_REUSABLE_BYTES, ONE_OFF};
use crate::claude_code::command_pattern::CommandPattern;
use crate::claude_code::paths;
use crate::claude_code::rule::{Rule, Target};
use crate::programs::ends_in_command_name;
use crate::words::{is_assignment, listed};

/// Approving a script of several lines can save each line as a rule.
const SYNTAX_WORDS: &str = "do done then else elif fi esac for while until if case in { } EOF";

/// Why a rule that the client accepts still matches nothing.
pub(super) fn never_matches(rule: &Rule, project: &str) -> Option<&'static str> {
    match &rule.target {
        Target::Command(pattern) => dead_command(pattern, rule),
        Target::Path(_) => dead_path(rule, project),
        Target::Domain(host) if host.contains(['/', ' ']) || host.is_empty() => {
            Some("a domain rule takes a host name and nothing else")
        }
        Target::Name(name) if name.trim() != name => Some("no name starts or ends with a space"),
        _ => None,
    }
}

fn dead_command(pattern: &CommandPattern, rule: &Rule) -> Option<&'static str> {
    let specifier = rule.specifier();
    let spans_operator = || {
        failstream_shell::split(specifier)
            .is_some_and(|commands| commands.iter().filter(|command| !command.nested).count() > 1)
    };
    match pattern {
        _ if pattern.head().starts_with(' ') => Some("no command starts with a space"),
        CommandPattern::Prefix(prefix) if prefix.ends_with(' ') && !prefix.contains('*') => {
            Some("no space may stand before `:*`")
        }
        _ if has_stray_colon(pattern) => {
            Some("`:*` must end the rule, with no space in or after it; here the command would need the colon")
        }
        CommandPattern::Exact(text) => text.ends_with(' ').then_some("no command ends with a space"),
        CommandPattern::Prefix(prefix) if prefix.contains(" * ") => Some("before `:*`, a star stands for itself"),
        CommandPattern::Prefix(prefix)
            if prefix.ends_with('/') && specifier.ends_with(":*") && names_scripts(prefix) =>
        {
            Some("`:*` ends at a word boundary, so it does not cover the files in a folder")
        }
        _ if specifier
            .split(' ')
            .next()
            .is_some_and(|word| is_assignment(word) && word.ends_with("=*") && word != specifier) =>
        {
            Some("a star cannot stand for a variable's value")
        }
        // The client holds some pipelines against these as a whole, such as `curl * | sh`.
        _ if rule.list != Decision::Allow && specifier.replace("||", "").contains('|') => None,
        _ => spans_operator()
            .then_some("each part of a compound command is matched alone, so a wildcard rule cannot span an operator"),
    }
}

/// As in `git push:* `, `git push: *` or `git:* push`. In `npm run test:* ` the colon is part of a name.
fn has_stray_colon(pattern: &CommandPattern) -> bool {
    let head = pattern.head().trim_end_matches('*').trim_end();
    let Some(command) = head.strip_suffix(':').filter(|_| !matches!(pattern, CommandPattern::Exact(_))) else {
        return false;
    };
    let words: Vec<&str> = command.split_ascii_whitespace().collect();
    !words.is_empty() && (command.ends_with(' ') || ends_in_command_name(&words))
}

/// A space beside a slash, or at the start, is taken for part of a name. The client drops one at the end.
fn has_stray_space(pattern: &str) -> bool {
    let pattern = pattern.trim_end_matches(' ');
    let body = pattern.strip_suffix("/**").unwrap_or(pattern).trim_end_matches(' ');
    body.trim_start_matches('!').split('/').any(|segment| segment.trim() != segment)
}

/// `ls src/` is a whole command, but `python scripts/` is only the start of one.
fn names_scripts(prefix: &str) -> bool {
    prefix.split_once(' ').is_none_or(|(program, _)| listed("python python3 node bash sh ruby", program))
}

fn dead_path(rule: &Rule, project: &str) -> Option<&'static str> {
    let pattern = rule.specifier();
    let top = pattern.strip_prefix('/').and_then(|rest| rest.split('/').next()).unwrap_or_default();
    let looks_absolute = paths::is_within(pattern, project) || listed("Users home tmp private", top);
    if has_stray_space(pattern) {
        Some("a space at its start or beside a `/` counts as part of a file's name")
    } else if pattern.split('/').any(|segment| segment == "..") {
        Some("a path pattern cannot climb with `..`")
    } else if pattern.contains('{') && pattern.contains(',') {
        Some("a path pattern has no `{a,b}` alternatives")
    } else if looks_absolute && !std::path::Path::new(project).join(top).exists() {
        Some("a single leading `/` is relative to the project; an absolute path starts with `//`")
    } else if rule.list == Decision::Allow && rule.tool == "Edit" && paths::is_protected(&format!("/{pattern}")) {
        Some("no allow rule unlocks writing to a protected path")
    } else {
        None
    }
}

pub(super) fn junk(rule: &Rule) -> Option<&'static str> {
    let pattern = rule.command()?;
    let text = pattern.head();
    let first = text.split(' ').next().unwrap_or_default();
    let is_exact = matches!(pattern, CommandPattern::Exact(_));
    if listed(SYNTAX_WORDS, first) || first.starts_with('#') || first.starts_with("__NEW_LINE") {
        Some("it is a scrap of shell syntax, not a command")
    } else if text.contains('\n') || text.len() > MAX_REUSABLE_BYTES || (is_exact && text.contains("git commit -m")) {
        Some(ONE_OFF)
    } else if is_exact && failstream_shell::split(text).is_none() {
        Some("it is not a whole command")
    } else {
        None
    }
}
