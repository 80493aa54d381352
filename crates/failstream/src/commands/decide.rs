//! `reject` and `undo`, and what they share with `accept`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use failstream_ingest::Redactor;
use failstream_ratchet::{Accepted, FileEdit, Outlook, Proposal, plan_undo};
use failstream_report::text::printable;
use failstream_report::{Format, Listing};
use serde::Serialize;

use crate::advisor::{Advisor, open_ledger};
use crate::app::App;
use crate::cli::{RejectArgs, UndoArgs};
use crate::{ids, terminal};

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
pub fn find(advisor: &Advisor, outlook: &Outlook, typed: &str) -> Result<Named> {
    let accepted: Vec<Accepted> = advisor.ledger.standing().into_iter().filter_map(Accepted::of).collect();
    let offered = outlook.proposals.iter().chain(&outlook.settled).filter(|it| !accepted.iter().any(|a| a.id == it.id));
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
    let mut advisor = Advisor::open(app, &args.filters)?;
    let outlook = advisor.outlook()?;
    let offered = |typed: &String| match find(&advisor, &outlook, typed)? {
        Named::Offered(proposal) => Ok(proposal),
        Named::Accepted(it) => bail!("{0} is accepted; `failstream undo {0}` takes it back", it.id),
    };
    let mut rulings = Vec::new();
    for proposal in args.ids.iter().map(offered).collect::<Result<Vec<_>>>()? {
        advisor.ledger.reject(advisor.decided(&proposal), args.reason.clone())?;
        rulings.push(Ruling::new(&proposal.id, "rejected", &[], &proposal.project, &advisor.redactor));
    }
    print(app, &rulings, false)
}

pub fn undo(app: &App, args: &UndoArgs) -> Result<()> {
    let store = app.store()?;
    let mut ledger = open_ledger(&store)?;
    let redactor = Redactor::new(&app.config.ingest.redact)?;
    let standing = ids::find(&args.id, ledger.standing(), |standing| &standing.proposal.id)?
        .with_context(|| format!("{} is neither accepted nor rejected, so there is nothing to undo", args.id))?;
    let (id, made) = (&standing.proposal.id, standing.edits.unwrap_or_default());
    let ruling = |status, edits: &[FileEdit]| Ruling::new(id, status, edits, &standing.project, &redactor);
    if args.dry_run {
        return print(app, &[ruling("would_change", &plan_undo(&made)?)], true);
    }
    let is_asked = terminal::is_attended() && !args.yes && !made.is_empty();
    if is_asked {
        terminal::note(ruling("would_change", &plan_undo(&made)?).diff);
        if !terminal::confirm("Take this change back?")? {
            return print(app, &[ruling("skipped", &[])], false);
        }
    }
    let edits = ledger.undo(id);
    ledger.recoveries.drain(..).for_each(terminal::warn);
    let edits = edits?;
    for untouched in made.iter().filter(|made| !edits.iter().any(|edit| edit.path == made.path)) {
        terminal::note(format!(
            "{} is left as it is: the change there was edited or removed since",
            untouched.path.display()
        ));
    }
    print(app, &[ruling("undone", &edits)], !is_asked)
}
