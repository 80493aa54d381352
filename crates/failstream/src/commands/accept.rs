//! `accept`.

use std::path::{self, PathBuf};

use anyhow::{Result, bail, ensure};
use failstream_analysis::{Advisor, Site};
use failstream_hook::Rule;
use failstream_policy::edit::link_target;
use failstream_policy::{INSTRUCTION_TOKEN_BUDGET, Scope, estimate_tokens};
use failstream_ratchet::{Change, Destination, FileEdit, Proposal, ProposalScope, Verdict, Workspace, plan};
use failstream_report::detail;
use failstream_report::text::grouped;

use crate::app::App;
use crate::cli::{AcceptArgs, DestinationArgs, Form};
use crate::commands::decide::{self, Named, Ruling};
use crate::commands::{by_hook, patch};
use crate::terminal::{self, note, warn};

pub fn run(app: &App, args: &AcceptArgs) -> Result<()> {
    let is_by_hook = args.form == Some(Form::Hook) || args.trial;
    ensure!(
        !args.trial || args.form != Some(Form::Instruction),
        "only the hook can withhold a lesson, so --trial needs --as hook"
    );
    ensure!(!(is_by_hook && args.patch), "the hook's lessons stay on this machine, so there is nothing to patch");
    if let Some(rules) = args.ids.iter().map(|id| Rule::named(id)).collect::<Option<Vec<_>>>() {
        return by_hook::try_rules(app, args, &rules);
    }
    let mut advisor = app.advisor(&args.filters)?;
    let known = advisor.proposals()?;
    let destination = args.destination.resolve()?;
    let (mut rulings, mut proposals, mut moves) = (Vec::new(), Vec::new(), Vec::new());
    for typed in &args.ids {
        match decide::find(&advisor, &known, typed)? {
            Named::Offered(proposal) => proposals.push(proposal),
            Named::Accepted(it) if is_by_hook && it.change.hook.is_none() && args.text.is_none() => {
                for standing in advisor.standing()?.iter().filter(|standing| standing.proposal.id == it.id) {
                    moves.push(by_hook::moved(&advisor, standing, &destination, args.trial)?);
                }
            }
            Named::Accepted(it) => {
                let is_as_asked = it.change.hook.is_none_or(|hook| {
                    args.form != Some(Form::Instruction) && (hook.is_trial == args.trial || !is_by_hook)
                });
                ensure!(is_as_asked, "{0} is accepted in another form; run `failstream undo {0}` first", it.id);
                rulings.push(Ruling::new(&it.id, "already_accepted", &[], "", &advisor.redactor));
            }
        }
    }
    if let Some(text) = &args.text {
        ensure!(args.ids.len() == 1, "--text takes one proposal at a time");
        let Some(proposal) = proposals.pop() else {
            bail!("{0} is accepted already; to change its words, run `failstream undo {0}` first", rulings[0].id)
        };
        ensure!(proposal.takes_text(), "{} is no instruction that can be reworded, so it takes no --text", proposal.id);
        proposals.push(Box::new(proposal.with_text(text)));
    }
    for proposal in proposals.iter_mut().filter(|_| is_by_hook) {
        **proposal = by_hook::proposal(&advisor, proposal, &destination, args.trial)?;
    }
    if args.patch {
        if let Some(accepted) = rulings.first() {
            bail!("{} is accepted already, so there is nothing to patch", accepted.id);
        }
        return patch::run(app, &advisor, args, &proposals);
    }
    let is_asked = terminal::is_attended() && !args.yes;
    if let (false, Some(loosening)) = (args.dry_run, proposals.iter().find(|proposal| proposal.loosens)) {
        let id = &loosening.id;
        ensure!(args.ids.len() == 1, "{id} loosens the rules, so it must be accepted on its own");
        ensure!(
            is_asked || args.allow_loosening,
            "{id} loosens the rules; see `failstream show {id}`, then add --allow-loosening"
        );
    }
    // Every edit is planned before any is made, so that a bad one stops them all.
    let previews = proposals.iter().map(|it| preview(&advisor, it, &destination)).collect::<Result<Vec<_>>>()?;
    for (proposal, preview) in proposals.iter().zip(&previews) {
        match check_reach(proposal, &destination, &preview.files) {
            Err(error) if args.dry_run => warn(error),
            other => other?,
        }
    }
    let outcome = proposals.iter().zip(previews).try_for_each(|(proposal, preview)| {
        if is_asked && !args.dry_run {
            note(format!("{}\n{}", detail::proposal(proposal), preview.diff));
        }
        if args.dry_run {
            rulings.push(preview);
        } else if !is_asked || terminal::confirm("Make this change?")? {
            apply(&mut advisor, proposal, &destination, &mut rulings)?;
        } else {
            rulings.push(Ruling::new(&proposal.id, "skipped", &[], "", &advisor.redactor));
        }
        Ok(())
    });
    let outcome = outcome.and_then(|()| {
        moves.iter().try_for_each(|moved| {
            by_hook::warn_unless_installed(&advisor, &moved.agent);
            let question = format!("Move \"{}\" from the instructions to the hook?", moved.title);
            if !is_asked || args.dry_run || terminal::confirm(&question)? {
                rulings.push(by_hook::move_line(&mut advisor, moved, args.dry_run)?);
            }
            Ok(())
        })
    });
    if outcome.is_ok() || !rulings.is_empty() {
        decide::print(app, &rulings, args.dry_run || !is_asked)?;
    }
    outcome
}

fn workspace_of(proposal: &Proposal) -> Workspace {
    Site::new(&proposal.agent, &proposal.project).workspace()
}

pub fn check_has_change(proposal: &Proposal) -> Result<()> {
    let id = &proposal.id;
    ensure!(
        proposal.change != Change::default(),
        "{id} changes no file, or needs an edit by hand; `failstream show {id}` says what to do"
    );
    Ok(())
}

/// A folder that only a log names is never created.
pub fn check_reach(proposal: &Proposal, destination: &Destination, files: &[PathBuf]) -> Result<()> {
    let is_named = |path: &PathBuf| [&destination.instructions, &destination.settings].contains(&&Some(path.clone()));
    ensure!(
        workspace_of(proposal).is_on_this_machine()
            || proposal.change.hook.is_some()
            || proposal.scope == ProposalScope::User
            || destination.scope == Some(Scope::User)
            || files.iter().all(is_named),
        "the project {} is not on this machine; use --patch, --into, --settings-file or --scope user",
        proposal.project
    );
    Ok(())
}

/// What accepting would write, with warnings about it.
pub fn preview(advisor: &Advisor, proposal: &Proposal, destination: &Destination) -> Result<Ruling> {
    let workspace = workspace_of(proposal);
    check_has_change(proposal)?;
    let edits: Vec<_> =
        plan(&proposal.change, &workspace, destination)?.into_iter().filter(FileEdit::has_effect).collect();
    for edit in edits.iter().filter(|edit| edit.path.is_symlink()) {
        note(format!("{} is a link, so {} is written", edit.path.display(), link_target(&edit.path)?.display()));
    }
    if let Some(line) = &proposal.change.instruction {
        warn_of_size(advisor, proposal, &workspace, line)?;
    }
    if proposal.change.hook.is_some() {
        by_hook::warn_unless_installed(advisor, &proposal.agent);
    }
    let ruling = Ruling::new(&proposal.id, "would_change", &edits, &proposal.project, &advisor.redactor);
    Ok(ruling.in_hook(&advisor.home, '+', &advisor.decided(proposal)))
}

pub fn apply(
    advisor: &mut Advisor,
    proposal: &Proposal,
    destination: &Destination,
    rulings: &mut Vec<Ruling>,
) -> Result<()> {
    for part in proposal.parts() {
        rulings.push(apply_one(advisor, part, destination)?);
    }
    Ok(())
}

fn apply_one(advisor: &mut Advisor, proposal: &Proposal, destination: &Destination) -> Result<Ruling> {
    let decided = advisor.decided(proposal);
    let edits = advisor.ledger.accept(decided.clone(), || plan(&proposal.change, &workspace_of(proposal), destination));
    advisor.ledger.recoveries.drain(..).for_each(warn);
    let edits = edits?;
    let status = if edits.is_some() { "accepted" } else { "already_accepted" };
    let edits = edits.into_iter().flatten().filter(FileEdit::has_effect).collect::<Vec<_>>();
    if let Some(reason) = workspace_of(proposal).why_ignored(&proposal.change, destination) {
        warn(reason);
    }
    Ok(Ruling::new(&proposal.id, status, &edits, &proposal.project, &advisor.redactor).in_hook(
        &advisor.home,
        '+',
        &decided,
    ))
}

fn warn_of_size(advisor: &Advisor, proposal: &Proposal, workspace: &Workspace, line: &str) -> Result<()> {
    let tokens = workspace.always_loaded().iter().map(|file| file.tokens).sum::<usize>() + estimate_tokens(line);
    if tokens <= INSTRUCTION_TOKEN_BUDGET {
        return Ok(());
    }
    warn(format!(
        "every session would start with about {} tokens of instructions; past {}, each line costs the others attention",
        grouped(tokens as u64),
        grouped(INSTRUCTION_TOKEN_BUDGET as u64)
    ));
    let effects = advisor.proposals()?.effects;
    for effect in effects.iter().filter(|it| (&it.agent, &it.project) == (&proposal.agent, &proposal.project)) {
        let why = match effect.verdict {
            _ if !effect.has_instruction => continue,
            Verdict::NoMeasurableEffect | Verdict::Worse => "it has not helped",
            _ if effect.is_idle => "recent sessions have not done the work that it is about",
            _ => continue,
        };
        note(format!("  `failstream undo {}` retires \"{}\": {why}", effect.id, effect.title));
    }
    Ok(())
}

impl DestinationArgs {
    pub fn resolve(&self) -> Result<Destination> {
        let absolute = |path: &Option<PathBuf>| path.as_ref().map(path::absolute).transpose();
        Ok(Destination {
            scope: self.scope.map(Scope::from),
            instructions: absolute(&self.into)?,
            settings: absolute(&self.settings_file)?,
        })
    }
}
