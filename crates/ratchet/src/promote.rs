//! `promote`: a run of commands becomes a named script, where that spares steps and adds no prompt.

use std::collections::BTreeMap;

use failstream_model::digest;
use failstream_policy::claude_code::{Call, Mode, Policy, Prompt};
use failstream_policy::{Decision, codex};

use crate::evidence::Savings;
use crate::patterns::Pattern;
use crate::project::Project;
use crate::proposal::{Draft, Proposal, Script};
use crate::quote;
use crate::rules::{CLAUDE_CODE, Request, Rules};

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
    let own_folder = if project.workspace.agent == CLAUDE_CODE { ".claude" } else { ".agents" };
    let families: Vec<&str> = pattern.details.first()?.lines().collect();
    let path = format!("{own_folder}/scripts/{}.sh", name(&families, subject));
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
        let script = match &call.request {
            Request::ClaudeCode(_, mode) => Request::ClaudeCode(Call::bash(&command, None), *mode),
            Request::Codex(_, mode) => Request::Codex(codex::Call::script(&command), *mode),
        };
        let is_no_worse = match project.workspace.rules.decide(&script) {
            Decision::Allow => true,
            Decision::Ask => call.counts_as_ask(project.workspace.rules.decide(&call.request)),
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
    let call = Call::bash(line, None);
    let blank = Policy::from_files(project.path.as_ref(), None, Vec::new());
    let is_safe = |policy: &Policy| {
        let prompt = Prompt { call: &call, mode: Mode::Default, session: "", weight: 1, observed: true };
        policy.decide(&call, Mode::Default).decision != Decision::Deny
            && policy.choose_allow_rules(&[prompt], 1).uncured.is_empty()
    };
    let is_unrestricted = match &project.workspace.rules {
        Rules::ClaudeCode(policy) => is_safe(policy),
        Rules::Codex(policy) => {
            Decision::from(policy.decide(&codex::Call::script(line), codex::Mode::default()).decision)
                == Decision::Allow
        }
        Rules::Unknown => true,
    };
    is_plain && is_safe(&blank) && is_unrestricted
}

/// The commands' last words, and a few digits that tell similar scripts apart.
fn name(families: &[&str], script: &str) -> String {
    let last_words = families.iter().filter_map(|family| family.rsplit([' ', '/']).next());
    let words = last_words.map(|word| word.replace(|it: char| !it.is_ascii_alphanumeric(), "-"));
    format!("{}-{:04x}", words.collect::<Vec<_>>().join("-").trim_matches('-'), digest(script) & 0xffff)
}
