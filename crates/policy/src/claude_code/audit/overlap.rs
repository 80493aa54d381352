//! Whether one rule makes another needless. In doubt, it does not.

use std::cmp::Reverse;

use super::Written;
use crate::claude_code::command_pattern::CommandPattern;
use crate::claude_code::rule::{Rule, Target, matches_domain, matches_name};
use crate::{Decision, Scope};

/// Whether `copy` means the same as `original`, which reaches at least as many people and projects.
pub(super) fn repeats(copy: &Written, original: &Written) -> bool {
    let seniority = |written: &Written| (audience(written.file.scope), Reverse(written.position));
    copy.list == original.list
        && seniority(original) > seniority(copy)
        && !is_shared_under_personal(copy, original)
        && covers(original, copy)
        && covers(copy, original)
}

pub(super) fn shadows(wide: &Written, narrow: &Written) -> bool {
    // A rule that allows any program is itself reported, and the narrow rules are what should remain.
    let may_go = || wide.list == Decision::Allow && wide.rule.as_ref().is_ok_and(Rule::allows_any_program);
    let outlasts = audience(wide.file.scope) >= audience(narrow.file.scope) && !is_shared_under_personal(narrow, wide);
    let prevails = wide.list > narrow.list || (wide.list == narrow.list && outlasts && !covers(narrow, wide));
    prevails && covers(wide, narrow) && !may_go()
}

fn audience(scope: Scope) -> u8 {
    match scope {
        Scope::CommandLine => 0,
        Scope::Local => 1,
        Scope::Project => 2,
        Scope::User => 3,
        Scope::Managed => 4,
    }
}

/// The rest of the team has the project's rule, but not this person's.
fn is_shared_under_personal(narrow: &Written, wide: &Written) -> bool {
    narrow.file.scope == Scope::Project && wide.file.scope == Scope::User
}

/// Whether `wide` is in force and matches every call that `narrow` does.
fn covers(wide: &Written, narrow: &Written) -> bool {
    let (Ok(outer), Ok(inner)) = (&wide.rule, &narrow.rule) else { return false };
    if !wide.in_force || wide.has_secret || !outer.names(&inner.tool) {
        return false;
    }
    match (&outer.target, &inner.target) {
        // A bare `Read` or `Edit` does not reach the paths in a command, as a path rule does.
        (Target::WholeTool, target) => !matches!(target, Target::Path(_)),
        (Target::Command(outer), Target::Command(inner)) => covers_command(outer, inner),
        (Target::Path(_), Target::Path(_)) => covers_path(wide, outer, narrow, inner),
        (Target::Domain(outer), Target::Domain(inner)) => {
            outer == inner || (!inner.contains('*') && matches_domain(outer, inner))
        }
        (Target::Name(outer), Target::Name(inner)) => matches_name(outer, inner) || outer == inner,
        _ => wide.text == narrow.text,
    }
}

fn covers_command(outer: &CommandPattern, inner: &CommandPattern) -> bool {
    match (outer, inner) {
        _ if outer == inner => true,
        (CommandPattern::Exact(_), _) => false,
        // An exact rule also lets through what no wildcard does, such as a substitution.
        (_, CommandPattern::Exact(text)) => {
            !text.contains(['$', '`', ';', '&', '|', '\n', '<']) && !text.starts_with("find ") && outer.grants(text)
        }
        (CommandPattern::Prefix(_), CommandPattern::Prefix(prefix)) => outer.matches(prefix),
        (CommandPattern::Prefix(prefix), _) => inner.head().starts_with(&format!("{prefix} ")),
        (CommandPattern::Wildcard(pieces), _) => {
            matches!(&pieces[..], [head, tail] if tail.is_empty() && inner.head().starts_with(head))
        }
    }
}

fn covers_path(wide: &Written, outer: &Rule, narrow: &Written, inner: &Rule) -> bool {
    let (outer_pattern, inner_pattern) = (outer.specifier(), inner.specifier());
    let in_project = |written: &Written| matches!(written.file.scope, Scope::Local | Scope::Project);
    let depends_on_file = inner_pattern.starts_with('/') && !inner_pattern.starts_with("//");
    let same_anchor =
        !depends_on_file || wide.file.path == narrow.file.path || (in_project(wide) && in_project(narrow));
    let has_exception = wide.file.rules(wide.list).any(|text| text.contains("(!"));
    let encloses = outer_pattern
        .strip_suffix("/**")
        .and_then(|folder| inner_pattern.strip_prefix(folder))
        .is_some_and(|rest| rest.starts_with('/'));
    same_anchor
        && !has_exception
        && (outer_pattern == inner_pattern || (encloses && outer_pattern.len() > "//**".len()))
}
