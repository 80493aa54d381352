//! `promote`: a long command, or a run of commands, becomes a named script.

use failstream_model::digest;
use failstream_policy::claude_code::{Call, Mode, Policy, Prompt};
use failstream_policy::{Decision, codex};

use crate::evidence::Savings;
use crate::patterns::Pattern;
use crate::project::Project;
use crate::proposal::{Draft, Kind, Proposal, Script};
use crate::quote;
use crate::rules::{CLAUDE_CODE, Rules};

pub(crate) fn propose(project: &Project, pattern: &Pattern) -> Option<Proposal> {
    let lines: Vec<&str> = pattern.origin.subject.lines().collect();
    let families: Vec<&str> = pattern.details.first()?.lines().collect();
    let quoted: Vec<String> = families.iter().map(|family| quote::command(family)).collect::<Option<_>>()?;
    if !lines.iter().all(|line| is_fit_for_a_script(project, line)) {
        return None;
    }
    let is_claude_code = project.workspace.agent == CLAUDE_CODE;
    let folder = if is_claude_code { ".claude" } else { ".agents" };
    let path = format!("{folder}/scripts/{}.sh", name(&families, &pattern.origin.subject));
    let what = match &quoted[..] {
        [one] => format!("the usual long {one} command"),
        several => several.join(", then "),
    };
    let instruction = format!("To run {what}, use `bash {path}` in the project's root.");
    let mut draft = Draft::advice(Kind::Promote, format!("Make one script of {what}"), instruction);
    draft.change.script = Some(Script { path, content: format!("#!/usr/bin/env bash\n{}\n", lines.join(" &&\n")) });
    let consequence = if is_claude_code { ", so the client asks before it runs" } else { "" };
    draft.notes.push(format!("Read the script first: it comes from the logs. No rule is added{consequence}."));
    let mut proposal = project.propose(draft, pattern.origin.clone(), &pattern.incidents);
    // The commands still have to run, and a single one still takes its step.
    proposal.saves = if lines.len() > 1 { Savings { seconds: None, ..proposal.saves } } else { Savings::default() };
    proposal.worth /= if lines.len() > 1 { 4 } else { 20 };
    Some(proposal)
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
