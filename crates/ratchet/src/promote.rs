//! `promote`: a run of commands becomes a named script, where that spares steps and adds no prompt.

use std::collections::BTreeMap;

use failstream_model::digest;
use failstream_policy::Decision;
use failstream_policy::claude_code::{Call, Policy};

use crate::change::Script;
use crate::evidence::Savings;
use crate::patterns::Pattern;
use crate::project::Project;
use crate::proposal::{Draft, Proposal};
use crate::quote;

/// The commands still have to run, so a spared step is worth less than a wasted one.
const DISCOUNT: u64 = 4;

/// The subject is the commands, one to a line, after a `cd` if they ran below the project's root.
pub(crate) fn propose(project: &Project, pattern: &Pattern) -> Option<Proposal> {
    let subject = &pattern.origin.subject;
    let (folder, commands) = match subject.strip_prefix("cd ").and_then(|rest| rest.split_once('\n')) {
        Some((folder, commands)) => (Some(folder), commands),
        None => (None, subject.as_str()),
    };
    let lines: Vec<&str> = commands.lines().collect();
    // The instruction is all that the agent knows of the script, so it names every word.
    let quoted: Vec<String> = lines.iter().map(|line| quote::command(line)).collect::<Option<_>>()?;
    let place = folder.map_or(Some("the project's root".to_owned()), quote::name)?;
    let script_folder = project.workspace.capabilities().script_folder;
    let families: Vec<&str> = pattern.details.first()?.lines().collect();
    let path = format!("{script_folder}/{}.sh", name(&families, subject));
    if !lines.iter().all(|line| is_fit_for_a_script(project, line)) || adds_a_prompt(project, pattern, &path) {
        return None;
    }
    let what = format!("{} in {place}", quoted.join(", then "));
    let instruction =
        format!("To run {what}, stopping at the first failure, use `bash {path}` from the project's root.");
    let mut draft = Draft::advice(format!("Make one script of {what}"), instruction);
    let below = folder.map(|folder| format!("/{folder}")).unwrap_or_default();
    let content = format!("#!/usr/bin/env bash\ncd \"$(dirname \"$0\")/../..{below}\" &&\n{}\n", lines.join(" &&\n"));
    draft.change.script = Some(Script { path, content });
    draft.notes.push("Read the script first: it comes from the logs. No rule is added for it.".to_owned());
    let proposal = project.propose(draft, pattern.origin.clone(), &pattern.incidents);
    Some(Proposal {
        saves: Savings { seconds: None, ..proposal.saves.clone() },
        worth: proposal.worth / DISCOUNT,
        ..proposal
    })
}

/// Whether the script would ask, or be refused, in a session in which its commands did not ask.
fn adds_a_prompt(project: &Project, pattern: &Pattern, path: &str) -> bool {
    let command = format!("bash {path}");
    let mut sessions: BTreeMap<&str, bool> = BTreeMap::new();
    for incident in &pattern.incidents {
        // Without an agent's rules, nothing shows that the script would pass.
        let Some(call) = project.call(&incident.call.call_id) else { return true };
        let is_no_worse = match project.workspace.rules.decide_command(&command, Some(call)) {
            Decision::Allow => true,
            Decision::Ask => call.counts_as_ask(project.workspace.rules.decide(call)),
            Decision::Deny => false,
        };
        *sessions.entry(&incident.call.session_id).or_default() |= is_no_worse;
    }
    sessions.into_values().any(|is_no_worse| !is_no_worse)
}

/// A script hides its commands from the rules, so it may hold only what a safe rule could allow.
pub(crate) fn is_fit_for_a_script(project: &Project, line: &str) -> bool {
    let is_plain = line.chars().all(|it| it.is_ascii_alphanumeric() || " _./:=@+,-|&>'\"*".contains(it))
        && !line.contains("||")
        && !line.ends_with('&');
    // A project's own allow rules make nothing safe, so the line is also held against none at all.
    let blank = Policy::from_files(project.path.as_ref(), None, Vec::new());
    is_plain && blank.could_safely_allow(&Call::bash(line, None)) && project.workspace.rules.permit_in_script(line)
}

/// The commands' last words, and a few digits that tell similar scripts apart.
fn name(families: &[&str], script: &str) -> String {
    let last_words = families.iter().filter_map(|family| family.rsplit([' ', '/']).next());
    let words = last_words.map(|word| word.replace(|it: char| !it.is_ascii_alphanumeric(), "-"));
    format!("{}-{:04x}", words.collect::<Vec<_>>().join("-").trim_matches('-'), digest(script) & 0xffff)
}
