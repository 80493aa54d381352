//! `review`: the proposals one by one, in a terminal.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use failstream_analysis::Advisor;
use failstream_report::detail;

use crate::app::App;
use crate::cli::ReviewArgs;
use crate::commands::accept::{apply, check_reach, preview};
use crate::commands::decide::{self, Ruling};
use crate::terminal::{self, Choice, note, warn};

const CHOICES: [Choice; 4] = [
    Choice { words: &["accept", "yes"], meaning: "make this change; `failstream undo` takes it back" },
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
    let proposals = advisor.proposals()?.offered;
    if proposals.is_empty() {
        note("There is nothing to propose.");
    }
    let mut answered_otherwise = HashSet::new();
    for (index, proposal) in proposals.iter().enumerate() {
        if answered_otherwise.contains(&proposal.id) {
            continue;
        }
        note(format!("\n[{} of {}] {}", index + 1, proposals.len(), detail::proposal(proposal)));
        let can_accept = preview(advisor, proposal, &destination)
            .and_then(|preview| {
                note(&preview.diff);
                check_reach(proposal, &destination, &preview.files)
            })
            .map_err(|error| warn(format!("{error:#}")))
            .is_ok();
        match terminal::choose(&CHOICES[usize::from(!can_accept)..], "skip")? {
            "accept" if !proposal.loosens || terminal::confirm("This lets calls run unasked. Allow them?")? => {
                rulings.push(apply(advisor, proposal, &destination)?);
                answered_otherwise.extend(&proposal.alternative);
            }
            "reject" => {
                advisor.ledger.reject(advisor.decided(proposal), None)?;
                rulings.push(Ruling::new(&proposal.id, "rejected", &[], "", &advisor.redactor));
            }
            "quit" => break,
            _ => {}
        }
    }
    Ok(())
}
