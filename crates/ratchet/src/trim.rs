//! `trim`: less context in each request. The queries replay each change, and give its saving in each session.

use std::path::{Path, PathBuf};

use failstream_policy::{Boundary, INSTRUCTION_TOKEN_BUDGET};

use crate::change::{Change, RuleAction, Setting};
use crate::evidence::{Evidence, Savings, Usd};
use crate::patterns::Pattern;
use crate::project::Project;
use crate::proposal::{Draft, Proposal};
use crate::quote;

/// Less is not worth a decision.
const MIN_SKILL_CHARACTERS: f64 = 1000.0;

/// For a change that concerns every request, and no call more than another.
const WHOLE_SESSIONS: &str =
    "The evidence is whole sessions. Each example is only the call at which a session's context was fullest.";

/// A draft, and what it saves for each unit that the query priced.
pub(crate) type Trim = Option<(Draft, f64)>;

pub(crate) fn propose(project: &Project, pattern: &Pattern, draft: fn(&Project, &Pattern) -> Trim) -> Option<Proposal> {
    let (draft, units) = draft(project, pattern)?;
    let mut proposal = project.propose(draft, pattern.origin.clone(), &pattern.incidents);
    // A failure among the examples would look like the reason for the change.
    let worked: Vec<_> = pattern.incidents.iter().copied().filter(|it| it.call.outcome == "ok").collect();
    if !worked.is_empty() {
        proposal.evidence.examples = Evidence::of(&worked).examples;
    }
    let [low, usual, high] = pattern.saved_nanos.map(|nanos| Usd::from_nanos(nanos as f64 * units));
    // Where compactions fall is partly chance, so a worse outlook can come out better.
    let saves = Savings {
        usd: Some(usual),
        usd_low: Some(low.min(usual)),
        usd_high: Some(high.max(usual)),
        ..Savings::default()
    };
    // Advice about a person's habits is no lasting change, so it comes after all that are.
    let is_habit = pattern.origin.template.traits().is_personal;
    Some(Proposal { saves, worth: if is_habit { 0 } else { (pattern.saved_worth as f64 * units) as u64 }, ..proposal })
}

fn advice_to_person(title: String, notes: &[&str]) -> Draft {
    Draft { title, change: Change::default(), notes: notes.iter().map(|&note| note.to_owned()).collect() }
}

fn set(name: &str, limit: u64) -> Change {
    Change { setting: Some(Setting { name: name.to_owned(), value: limit.to_string() }), ..Change::default() }
}

/// The fix is the size at which to compact, and the amount counts the compactions that this adds.
pub(crate) fn compact_earlier(project: &Project, pattern: &Pattern) -> Trim {
    let size: u64 = pattern.origin.fix.as_deref()?.parse().ok()?;
    let title = format!("Compact the context at about {},000 tokens", size / 1000);
    let risk = format!(
        "This would have added about {} compactions. Each takes a minute or two, and loses detail that the agent may need.",
        pattern.amount.unwrap_or_default()
    );
    let counted =
        "The range counts the summary and the files that are read again. It cannot count work that gets worse.";
    let mut draft = advice_to_person(title, &[&risk, counted, WHOLE_SESSIONS]);
    match project.workspace.capabilities().compaction? {
        Compaction::Variable { name, margin } => {
            draft.change = set(name, size + margin);
            draft.notes.push(format!("The client compacts about {},000 tokens below the value.", margin / 1000));
        }
        Compaction::ByHand { key, file } => draft.notes.push(format!("Set `{key} = {size}` in {file} yourself.")),
    }
    Some((draft, 1.0))
}

/// How an agent is made to compact earlier.
#[derive(Debug, Clone, Copy)]
pub enum Compaction {
    /// It compacts `margin` tokens below the value of this environment variable.
    Variable {
        name: &'static str,
        margin: u64,
    },
    ByHand {
        key: &'static str,
        file: &'static str,
    },
}

/// The fix is the number of characters.
pub(crate) fn cap_output(project: &Project, pattern: &Pattern) -> Trim {
    let (name, limit) =
        (project.workspace.capabilities().output_setting?, pattern.origin.fix.as_deref()?.parse().ok()?);
    let risk = "A longer output becomes a short preview and a file. At worst the agent reads each such file whole, in one more step.";
    let draft = advice_to_person(format!("Cap the output of a command at {limit} characters"), &[risk]);
    Some((Draft { change: set(name, limit), ..draft }, 1.0))
}

const MAY_NEED_ALL: &str = "The agent may need the whole output, and then nothing is saved.";

pub(crate) fn narrower_read(_: &Project, pattern: &Pattern) -> Trim {
    let line =
        format!("{} is long; search it, or read only the lines that you need", quote::name(&pattern.origin.subject)?);
    Some((Draft { notes: vec![MAY_NEED_ALL.to_owned()], ..Draft::advice(line.clone(), line + ".") }, 1.0))
}

pub(crate) fn quieter_command(_: &Project, pattern: &Pattern) -> Trim {
    let subject = &pattern.origin.subject;
    let quieter = quote::remedy(&format!("{subject} {}", pattern.origin.fix.as_deref()?), subject)?;
    let line = format!(
        "{} prints a lot here; start with {quieter}, and ask for more only where you need it",
        quote::command(subject)?
    );
    Some((Draft { notes: vec![MAY_NEED_ALL.to_owned()], ..Draft::advice(line.clone(), line + ".") }, 1.0))
}

/// The subject lists the tools.
pub(crate) fn unused_tools(project: &Project, pattern: &Pattern) -> Trim {
    let tools: Vec<&str> = pattern.origin.subject.split(' ').collect();
    let rules = tools.iter().map(|&tool| project.workspace.rules.deny_rule(&Boundary::Tool(tool.to_owned())));
    let change =
        Change { rules: rules.collect::<Option<_>>()?, rule_action: Some(RuleAction::Deny), ..Change::default() };
    let title = format!("Turn off `{}`, which every request describes and no session used", tools.join("`, `"));
    let risk = "The agent can no longer use these tools here, nor can a skill or command that needs one.";
    Some((Draft { change, ..advice_to_person(title, &[risk, WHOLE_SESSIONS]) }, 1.0))
}

/// The fix has a line `name size` for each skill, and the query prices a thousand characters.
pub(crate) fn unused_skills(project: &Project, pattern: &Pattern) -> Trim {
    let workspace = &project.workspace;
    let user_folder = workspace.user_files()?.pop().map(|file| Path::new(&file).with_file_name("skills"));
    // The setting does nothing for a plugin's skill, and the client's own are tied to its tools.
    let is_own = |name: &str| {
        let mut folders = user_folder.iter().map(PathBuf::as_path).chain([Path::new(".claude/skills")]);
        quote::name(name).is_some() && folders.any(|folder| workspace.has_path(&folder.join(name).to_string_lossy()))
    };
    let listed = pattern.origin.fix.as_deref()?.lines().filter_map(|line| line.split_once(' '));
    let (names, sizes): (Vec<&str>, Vec<&str>) =
        listed.filter(|(name, _)| is_own(name) && !workspace.rules.overrides_skill(name)).unzip();
    let characters: f64 = sizes.iter().filter_map(|size| size.parse::<f64>().ok()).sum();
    let title = "Stop describing the skills that the agent never chose, in every request".to_owned();
    let risk = "The agent can no longer choose these skills here. You can still call each by its name.";
    let change = Change { hidden_skills: names.into_iter().map(str::to_owned).collect(), ..Change::default() };
    (characters >= MIN_SKILL_CHARACTERS)
        .then(|| (Draft { change, ..advice_to_person(title, &[risk, WHOLE_SESSIONS]) }, characters / 1000.0))
}

/// The query prices a thousand tokens of preamble.
pub(crate) fn long_instructions(project: &Project, _: &Pattern) -> Trim {
    let workspace = &project.workspace;
    let files = workspace.always_loaded();
    let excess = files.iter().map(|file| file.tokens).sum::<usize>().saturating_sub(INSTRUCTION_TOKEN_BUDGET);
    let longest =
        files.iter().max_by_key(|file| file.tokens).filter(|_| excess >= 1000 && workspace.is_on_this_machine())?;
    let name = workspace.shown(&longest.path).replace('`', "'");
    let title = format!("Shorten `{name}`: its {} tokens or so are sent with every request", longest.tokens);
    let note = format!(
        "The saving is that of cutting all instructions to {INSTRUCTION_TOKEN_BUDGET} tokens, had they always been as long as today. \
         Move what few tasks need into files that are read on demand. The agent will not know what you cut."
    );
    Some((advice_to_person(title, &[&note, WHOLE_SESSIONS]), excess as f64 / 1000.0))
}

pub(crate) fn idle_sessions(_: &Project, _: &Pattern) -> Trim {
    let title = "Going on with a large session after a pause pays for its whole context again".to_owned();
    let notes = [
        "The cache lasts five minutes or an hour. Before a longer break, compact the session; after one, start a new session if the task is new.",
        "This is advice to you, and changes no file. The most that it saves is what these misses cost; a new session has to learn the task again.",
        WHOLE_SESSIONS,
    ];
    Some((advice_to_person(title, &notes), 1.0))
}
