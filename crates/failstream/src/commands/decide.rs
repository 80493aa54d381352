//! `reject` and `undo`, and what they share with `accept`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use failstream_analysis::{Advisor, ids, open_ledger};
use failstream_hook::Home;
use failstream_ingest::Redactor;
use failstream_policy::edit::FileError;
use failstream_ratchet::{Accepted, Decided, Error, FileEdit, Proposal, Proposals, Standing, decisions};
use failstream_report::text::printable;
use failstream_report::{Format, Listing};
use serde::Serialize;

use crate::app::App;
use crate::cli::{RejectArgs, UndoArgs};
use crate::terminal;

pub const DIFF_CONTEXT: usize = 3;

pub enum Named {
    Offered(Box<Proposal>),
    Accepted(Box<Accepted>),
}

/// What a command did about one proposal.
#[derive(Debug, Serialize)]
pub struct Ruling {
    pub id: String,
    pub status: &'static str,
    pub files: Vec<PathBuf>,
    pub diff: String,
}

/// A rejected proposal can still be named, and an accepted one is found in the ledger.
pub fn find(advisor: &Advisor, known: &Proposals, typed: &str) -> Result<Named> {
    let accepted: Vec<Accepted> = advisor.ledger.standing().into_iter().filter_map(Accepted::of).collect();
    let groups: Vec<_> = decisions(&known.offered).into_iter().filter(|it| !it.members.is_empty()).collect();
    let offered =
        known.offered.iter().chain(&known.settled).chain(&groups).filter(|it| !accepted.iter().any(|a| a.id == it.id));
    let mut all: Vec<_> = offered.map(|it| Named::Offered(Box::new(it.clone()))).collect();
    all.extend(accepted.into_iter().map(|it| Named::Accepted(Box::new(it))));
    ids::find(typed, all, |named| match named {
        Named::Offered(proposal) => &proposal.id,
        Named::Accepted(accepted) => &accepted.id,
    })?
    .with_context(|| {
        format!("there is no proposal {typed}; `failstream proposals` lists them, and its filters apply here too")
    })
}

impl Ruling {
    /// The diff is for reading, so a secret in a settings file is left out of it.
    pub fn new(id: &str, status: &'static str, edits: &[FileEdit], project: &str, redactor: &Redactor) -> Self {
        let diff: String = edits.iter().map(|edit| edit.diff(Path::new(project), DIFF_CONTEXT)).collect();
        let files = edits.iter().map(|edit| edit.path.clone()).collect();
        Self { id: id.to_owned(), status, files, diff: redactor.redact(&diff).into_owned() }
    }

    /// Adds what a decision puts into the hook's own file, for the sign `+`, or takes out of it, for `-`.
    pub fn in_hook(mut self, home: &Home, sign: char, decided: &Decided) -> Self {
        if decided.is_in_hook() {
            let text = decided.change.hook.as_ref().map_or(&decided.title, |lesson| &lesson.text);
            self.diff += &format!("{sign}hook: {text}\n");
            self.files.push(home.lessons_file());
        }
        self
    }

    pub fn sentence(&self) -> String {
        let files: Vec<_> = self.files.iter().map(|file| file.to_string_lossy()).collect();
        let files = if files.is_empty() { "no file changed".to_owned() } else { files.join(", ") };
        printable(&format!("{} {}: {files}\n", self.id, self.status.replace('_', " ")))
    }
}

pub fn print(app: &App, rulings: &[Ruling], with_diff: bool) -> Result<()> {
    if app.format != Format::Table {
        return app.print_list(&Listing::of("id status files diff", rulings)?);
    }
    let text = |it: &Ruling| if with_diff { printable(&it.diff) + &it.sentence() } else { it.sentence() };
    terminal::print(&rulings.iter().map(text).collect::<String>())
}

pub fn reject(app: &App, args: &RejectArgs) -> Result<()> {
    let mut advisor = app.advisor(&args.filters)?;
    let known = advisor.proposals()?;
    let offered = |typed: &String| match find(&advisor, &known, typed)? {
        Named::Offered(proposal) => Ok(proposal),
        Named::Accepted(it) => bail!("{0} is accepted; `failstream undo {0}` takes it back", it.id),
    };
    let mut rulings = Vec::new();
    for proposal in args.ids.iter().map(offered).collect::<Result<Vec<_>>>()?.iter().flat_map(|it| it.parts()) {
        advisor.ledger.reject(advisor.decided(proposal), args.reason.clone())?;
        rulings.push(Ruling::new(&proposal.id, "rejected", &[], &proposal.project, &advisor.redactor));
    }
    print(app, &rulings, false)
}

pub fn undo(app: &App, args: &UndoArgs) -> Result<()> {
    let store = app.setup.store()?;
    let mut ledger = open_ledger(&store)?;
    let redactor = app.setup.redactor()?;
    let mut decisions: Vec<Standing> = Vec::new();
    // Every undo is planned before any is made, so that a bad one stops them all.
    for typed in &args.ids {
        let standing = ids::find(typed, ledger.standing(), |standing| &standing.proposal.id)?
            .with_context(|| format!("{typed} is neither accepted nor rejected, so there is nothing to undo"))?;
        let id = &standing.proposal.id;
        ledger.plan_undo(id, args.force).map_err(|error| explain(id, error))?;
        if decisions.iter().all(|other| other.proposal.id != *id) {
            decisions.push(standing);
        }
    }
    let is_asked = terminal::is_attended() && !args.yes && !args.dry_run;
    let mut rulings = Vec::new();
    let outcome = decisions.iter().try_for_each(|standing| {
        let id = &standing.proposal.id;
        let ruling = |status, edits: &[FileEdit]| {
            Ruling::new(id, status, edits, &standing.project, &redactor).in_hook(
                &Home::of(&store),
                '-',
                &standing.proposal,
            )
        };
        let mut undoing = ledger.plan_undo(id, args.force)?;
        if is_asked && standing.edits.is_some() {
            terminal::note(ruling("would_change", &undoing.edits).diff);
            if !terminal::confirm(&format!("Take {id} back?"))? {
                rulings.push(Ruling::new(id, "skipped", &[], "", &redactor));
                return Ok(());
            }
        }
        if !args.dry_run {
            let done = ledger.undo(id, args.force);
            ledger.recoveries.drain(..).for_each(terminal::warn);
            undoing = done.map_err(|error| explain(id, error))?;
        }
        undoing.notes.iter().for_each(terminal::note);
        rulings.push(ruling(if args.dry_run { "would_change" } else { "undone" }, &undoing.edits));
        Ok(())
    });
    if !rulings.is_empty() {
        print(app, &rulings, !is_asked)?;
    }
    outcome
}

fn explain(id: &str, error: Error) -> anyhow::Error {
    match error {
        Error::File(FileError::Away { .. }) => {
            anyhow!("{id} stays accepted: {error}. Undo it once that is back; if it is gone for good, add --force")
        }
        other => anyhow::Error::from(other).context(format!("{id} is not undone")),
    }
}
