//! Allow rules for one program, or one server's tools, are shown and decided together.

use std::collections::BTreeMap;

use failstream_model::digest;

use crate::proposal::{Kind, Proposal};

const NAMED_IN_TITLE: usize = 4;

/// Gives related proposals the id of their group. It follows from the members, so it names just the rules that were seen.
pub(crate) fn mark(proposals: &mut [Proposal]) {
    let mut groups = BTreeMap::<_, Vec<&mut Proposal>>::new();
    // One with another way to answer it is a decision of its own.
    for proposal in proposals.iter_mut().filter(|it| it.kind == Kind::Open && it.alternative.is_none()) {
        let key = (proposal.agent.clone(), proposal.project.clone(), topic(&proposal.change.rules));
        groups.entry(key).or_default().push(proposal);
    }
    for members in groups.into_values().filter(|members| members.len() > 1) {
        let mut ids: Vec<&str> = members.iter().map(|it| it.id.as_str()).collect();
        ids.sort_unstable();
        let id = format!("p-{:012x}", digest(&ids.concat()).cast_unsigned() >> 16);
        members.into_iter().for_each(|member| member.group = Some(id.clone()));
    }
}

/// The program, server or tool of the last rule, which is the one that the others only complete.
fn topic(rules: &[String]) -> String {
    let rule = rules.last().map_or("", String::as_str);
    match rule.split_once("Bash(").or_else(|| rule.split_once("[\"")) {
        Some((_, command)) => command.split([' ', '"', ')']).next(),
        None if rule.starts_with("mcp__") => rule.split("__").nth(1),
        None => rule.split('(').next(),
    }
    .unwrap_or_default()
    .to_owned()
}

/// The proposals as a person decides them: each group is one, in the place of its best member.
pub fn decisions(proposals: &[Proposal]) -> Vec<Proposal> {
    let mut groups = BTreeMap::<_, Vec<Proposal>>::new();
    for proposal in proposals {
        if let Some(group) = &proposal.group {
            groups.entry(group).or_default().push(proposal.clone());
        }
    }
    let decision = |proposal: &Proposal| match &proposal.group {
        Some(group) => groups.remove(group).map(|members| as_one(group, members)),
        None => Some(proposal.clone()),
    };
    proposals.iter().filter_map(decision).collect()
}

fn as_one(id: &str, members: Vec<Proposal>) -> Proposal {
    let mut whole = members[0].with_evidence_of(&members);
    // The members may share their sessions.
    whole.evidence.sessions = members.iter().map(|it| it.evidence.sessions).max().unwrap_or_default();
    whole.evidence.people = members.iter().filter_map(|it| it.evidence.people).max();
    whole.change.rules = distinct(members.iter().flat_map(|it| it.change.rules.clone()));
    whole.notes = distinct(members.iter().flat_map(|it| it.notes.clone()));
    let names =
        distinct(members.iter().flat_map(|it| it.title.split('`').skip(1).step_by(2).map(|it| format!("`{it}`"))));
    let more = if names.len() > NAMED_IN_TITLE { ", …" } else { "" };
    let ending = whole.title.rsplit('`').next().unwrap_or_default();
    let named = names[..names.len().min(NAMED_IN_TITLE)].join(", ");
    let title = format!("Allow {} related rules{ending}: {named}{more}", whole.change.rules.len());
    let is_estimate = members.iter().any(|it| it.is_estimate);
    Proposal { id: id.to_owned(), title, is_estimate, replay: None, members, ..whole }
}

fn distinct(texts: impl Iterator<Item = String>) -> Vec<String> {
    texts.fold(Vec::new(), |mut seen, text| {
        seen.extend((!seen.contains(&text)).then_some(text));
        seen
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_about_its_program_server_or_tool() {
        for (rule, expected) in [
            ("Bash(git add *)", "git"),
            ("Bash(make)", "make"),
            (r#"prefix_rule(pattern = ["go", "test"], decision = "allow")"#, "go"),
            ("mcp__tracker__get_issue", "tracker"),
            ("WebFetch(domain:example.com)", "WebFetch"),
        ] {
            assert_eq!(topic(&[rule.to_owned()]), expected);
        }
    }
}
