//! `review`: the proposals one by one, in a terminal.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use failstream_analysis::Advisor;
use failstream_ratchet::{Destination, Proposal, decisions};
use failstream_report::detail;

use crate::app::App;
use crate::cli::ReviewArgs;
use crate::commands::accept::{apply, check_reach, preview};
use crate::commands::by_hook;
use crate::commands::decide::{self, Ruling};
use crate::terminal::{self, Choice, note, warn};

const CHOICES: [Choice; 6] = [
    Choice { words: &["accept", "yes"], meaning: "make this change; `failstream undo` takes it back" },
    Choice { words: &["edit"], meaning: "put the instruction in your own words first" },
    Choice { words: &["form"], meaning: "switch between a lesson that the hook gives and a line in the instructions" },
    Choice { words: &["reject", "no"], meaning: "do not propose it again until its evidence has doubled" },
    Choice { words: &["skip"], meaning: "decide another time" },
    Choice { words: &["quit"], meaning: "stop here, and keep the decisions so far" },
];

pub fn run(app: &App, args: &ReviewArgs) -> Result<()> {
    ensure!(
        terminal::is_attended(),
        "review needs a terminal; without one, use `proposals`, `show`, `accept` and `reject`"
    );
    let mut advisor = app.advisor(&args.filters)?;
    let mut rulings = Vec::new();
    let outcome = walk(&mut advisor, args, &mut rulings);
    decide::print(app, &rulings, false)?;
    outcome
}

fn walk(advisor: &mut Advisor, args: &ReviewArgs, rulings: &mut Vec<Ruling>) -> Result<()> {
    let destination = args.destination.resolve()?;
    let proposals = decisions(&advisor.proposals()?.offered);
    if proposals.is_empty() {
        note("There is nothing to propose.");
    }
    let (mut answered_otherwise, all) = (HashSet::new(), proposals.len());
    for (index, mut proposal) in proposals.into_iter().enumerate() {
        if answered_otherwise.contains(&proposal.id) {
            continue;
        }
        note(format!("\n[{} of {all}] {}", index + 1, detail::proposal(&proposal)));
        match ask(advisor, &mut proposal, &destination)? {
            "accept" if !proposal.loosens || terminal::confirm("This lets calls run unasked. Allow them?")? => {
                apply(advisor, &proposal, &destination, rulings)?;
                answered_otherwise.extend(proposal.alternative);
            }
            "reject" => {
                for part in proposal.parts() {
                    advisor.ledger.reject(advisor.decided(part), None)?;
                    rulings.push(Ruling::new(&part.id, "rejected", &[], "", &advisor.redactor));
                }
            }
            "quit" => return Ok(()),
            _ => {}
        }
    }
    offer_moves(advisor, rulings)
}

/// A line costs every request, and the hook only the calls that it is about.
fn offer_moves(advisor: &mut Advisor, rulings: &mut Vec<Ruling>) -> Result<()> {
    let mut lines = advisor.standing()?;
    lines.retain(|it| {
        it.edits.is_some() && it.proposal.hook_form().is_some() && by_hook::is_installed(advisor, &it.proposal.agent)
    });
    let effects = if lines.is_empty() { Vec::new() } else { advisor.effects(&lines)? };
    for line in lines.iter().filter(|line| effects.iter().any(|it| it.id == line.proposal.id && it.is_rarely_needed)) {
        let moved = by_hook::moved(advisor, line, &Destination::default(), false)?;
        let question = format!(
            "\nEvery request carries this line, and few sessions need it: {}\nMove it to the hook?",
            moved.title
        );
        if terminal::confirm(&question)? {
            rulings.push(by_hook::move_line(advisor, &moved, false)?);
        }
    }
    Ok(())
}

/// Shows the edit and asks, again after each rewording or change of form. The hook's form comes first, where it can be had.
fn ask(advisor: &Advisor, proposal: &mut Proposal, destination: &Destination) -> Result<&'static str> {
    let (mut line, mut is_by_hook) = (proposal.clone(), true);
    let is_installed = by_hook::is_installed(advisor, &line.agent);
    loop {
        let by_hook = if is_installed { by_hook::proposal(advisor, &line, destination, false).ok() } else { None };
        *proposal = by_hook.clone().filter(|_| is_by_hook).unwrap_or_else(|| line.clone());
        let can_accept = preview(advisor, proposal, destination)
            .and_then(|preview| {
                note(&preview.diff);
                check_reach(proposal, destination, &preview.files)
            })
            .map_err(|error| warn(format!("{error:#}")))
            .is_ok();
        let is_offered = |choice: &Choice| match choice.words[0] {
            "accept" => can_accept,
            "edit" => proposal.takes_text(),
            "form" => by_hook.is_some(),
            _ => true,
        };
        match terminal::choose(&Vec::from_iter(CHOICES.into_iter().filter(is_offered)), "skip")? {
            "form" => is_by_hook = !is_by_hook,
            "edit" => {
                if let Some(text) = terminal::read_line("Type the line in your own words, or nothing to keep it: ")? {
                    line = line.with_text(&text);
                }
            }
            answer => return Ok(answer),
        }
    }
}
