//! What `accept` and `review` need to hand a lesson, or a rule's trial, to the hook.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use failstream_analysis::{Advisor, hook, open_ledger};
use failstream_hook::{Home, Level, Rule};
use failstream_policy::{Scope, edit};
use failstream_ratchet::{Change, Decided, Destination, HookForm, HookLesson, Proposal, Standing};

use crate::app::App;
use crate::cli::AcceptArgs;
use crate::commands::decide::{self, Ruling};
use crate::terminal::warn;

pub fn is_installed(advisor: &Advisor, agent: &str) -> bool {
    hook::installed(&advisor.ledger).iter().any(|it| it.client.name() == agent)
}

/// The same proposal, as a lesson that the hook gives.
pub fn proposal(advisor: &Advisor, proposal: &Proposal, destination: &Destination, is_trial: bool) -> Result<Proposal> {
    let lesson = lesson(advisor, &proposal.id, proposal.as_hook.clone(), &proposal.project, destination, is_trial)?;
    let mut proposal = proposal.clone();
    (proposal.change, proposal.files) = (Change { hook: Some(lesson), ..Change::default() }, Vec::new());
    Ok(proposal)
}

fn lesson(
    advisor: &Advisor,
    id: &str,
    form: Option<HookForm>,
    project: &str,
    destination: &Destination,
    is_trial: bool,
) -> Result<HookLesson> {
    let HookForm { text, stops, .. } = form.with_context(|| {
        format!(
            "the hook cannot give {id}: it takes only a lesson about a call that fails, for an agent that runs hooks"
        )
    })?;
    ensure!(
        destination.instructions.is_none() && destination.settings.is_none(),
        "the hook's lessons go into no file that you name"
    );
    // The words must be as fit for the model as those of an instruction.
    edit::apply(&[edit::Change::AddLine { line: text.clone(), imports: Vec::new() }], None)?;
    let mut folders = Vec::new();
    if !project.is_empty() && destination.scope != Some(Scope::User) {
        let state = advisor.analysis.engine.projects()?.remove(&Some(project.to_owned()));
        let others = state.into_iter().flat_map(|it| it.checkouts).filter(|it| it != project);
        folders.extend([project.to_owned()].into_iter().chain(others).map(PathBuf::from));
    }
    Ok(HookLesson { text, stops, folders, is_trial })
}

/// An accepted instruction, as a lesson that the hook gives.
pub fn moved(advisor: &Advisor, standing: &Standing, destination: &Destination, is_trial: bool) -> Result<Decided> {
    let decided = &standing.proposal;
    let hook = lesson(advisor, &decided.id, decided.hook_form(), &standing.project, destination, is_trial)?;
    Ok(Decided { change: Change { hook: Some(hook), ..Change::default() }, ..decided.clone() })
}

/// Takes the line out of the instructions, and gives it to the hook.
pub fn move_line(advisor: &mut Advisor, moved: &Decided, is_dry_run: bool) -> Result<Ruling> {
    let ledger = &mut advisor.ledger;
    let undoing = if is_dry_run { ledger.plan_undo(&moved.id, false)? } else { ledger.undo(&moved.id, false)? };
    if !is_dry_run {
        ledger.accept(moved.clone(), || Ok(Vec::new()))?;
    }
    let status = if is_dry_run { "would_change" } else { "accepted" };
    let ruling = Ruling::new(&moved.id, status, &undoing.edits, &moved.project, &advisor.redactor);
    Ok(ruling.in_hook(&advisor.home, '+', moved))
}

pub fn warn_unless_installed(advisor: &Advisor, agent: &str) {
    if !is_installed(advisor, agent) {
        warn(format!("nothing gives this lesson until you run `failstream hook install --agent {agent}`"));
    }
}

/// `accept RULE --trial`
pub fn try_rules(app: &App, args: &AcceptArgs, rules: &[Rule]) -> Result<()> {
    for rule in rules {
        let name = rule.name();
        ensure!(
            args.trial,
            "`{name}` is a rule of the controller; turn it on in failstream.toml, or add --trial to test it"
        );
        ensure!(
            *rule != Rule::SuggestLoosening,
            "`{name}` speaks only to you, so a trial could show no effect on the agent"
        );
        ensure!(
            app.setup.config.controller.of(*rule) != Level::Off,
            "`{name}` is off; first set it to \"warn\" or \"enforce\" under [controller] in failstream.toml"
        );
    }
    let (store, redactor) = (app.setup.store()?, app.setup.redactor()?);
    let mut ledger = open_ledger(&store)?;
    let mut rulings = Vec::new();
    for trial in rules.iter().copied().map(Decided::trial_of) {
        let is_new = ledger.standing().iter().all(|it| it.proposal.id != trial.id);
        let status = if !is_new {
            "already_accepted"
        } else if args.dry_run {
            "would_change"
        } else {
            "accepted"
        };
        if status == "accepted" {
            ledger.accept(trial.clone(), || Ok(Vec::new()))?;
        }
        let ruling = Ruling::new(&trial.id, status, &[], "", &redactor);
        rulings.push(if is_new { ruling.in_hook(&Home::of(&store), '+', &trial) } else { ruling });
    }
    decide::print(app, &rulings, true)
}
