//! `accept --patch`.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use failstream_analysis::{Advisor, Site};
use failstream_policy::Scope;
use failstream_ratchet::{Destination, FileEdit, Patch, Proposal, ProposalScope, Waiting};
use failstream_report::Format;
use failstream_report::patch::description;
use jiff::Timestamp;

use crate::app::App;
use crate::cli::AcceptArgs;
use crate::commands::accept::check_has_change;
use crate::commands::decide::{self, DIFF_CONTEXT, Ruling};
use crate::terminal::{self, note, warn};

pub fn run(app: &App, advisor: &Advisor, args: &AcceptArgs, named: &[Box<Proposal>]) -> Result<()> {
    let mut seen = BTreeSet::new();
    let members: Vec<_> = named.iter().flat_map(|it| it.parts()).filter(|it| seen.insert(&it.id)).cloned().collect();
    let checkout = checkout(&members, args.repository.as_deref())?;
    let mut patch = Patch::new(checkout.as_deref().unwrap_or(Path::new(&members[0].project)));
    let (private, chosen) = (private_folders(advisor, &patch.root)?, args.destination.resolve()?);
    let (mut proposals, mut parts) = (Vec::new(), Vec::new());
    for mut proposal in members {
        check_has_change(&proposal)?;
        // Local settings are not committed. A lesson for all your projects is shared only if you name the repository.
        let is_shared = proposal.scope == ProposalScope::Project || args.repository.is_some();
        let destination = Destination { scope: chosen.scope.or(is_shared.then_some(Scope::Project)), ..chosen.clone() };
        if destination.scope == Some(Scope::Project)
            && let Err(error) = keep_private(&mut proposal, &private)
        {
            // One rule of a group need not hold back the others.
            let cure = if proposal.takes_text() { "reword it with --text, or leave it out" } else { "leave it out" };
            ensure!(named.iter().all(|it| it.id != proposal.id), "{error}; {cure}");
            warn(format!("{error}, so it is left out"));
            continue;
        }
        let root = if is_shared { patch.root.to_string_lossy().into_owned() } else { String::new() };
        let workspace = Site::new(&proposal.agent, &root).workspace();
        let is_new = |edits: &[FileEdit]| edits.iter().any(FileEdit::has_effect);
        let alone = Patch::new(&patch.root).add(&proposal.change, &proposal.project, &workspace, &destination)?;
        ensure!(is_new(&alone), "{} changes nothing in {}; leave it out", proposal.id, patch.root.display());
        parts.push(patch.add(&proposal.change, &proposal.project, &workspace, &destination)?);
        proposals.push(proposal);
    }
    ensure!(!proposals.is_empty(), "nothing is left to patch");
    if let Some(file) = patch.file_outside().filter(|_| args.repository.is_some()) {
        bail!("{} is outside the repository, so no patch of it can change that", file.display());
    }
    print(app, &patch, &proposals, &parts)?;
    if args.dry_run || checkout.is_none() || patch.file_outside().is_some() {
        return Ok(());
    }
    let printed_at = Timestamp::now();
    let noted = proposals.iter().zip(parts).enumerate().try_for_each(|(position, (proposal, edits))| {
        let (proposal, repository) = (advisor.decided(proposal), patch.root.clone());
        advisor.ledger.await_merge(&Waiting { proposal, repository, edits, printed_at, position })
    });
    match noted {
        Ok(()) => note(format!(
            "Once this is merged and fetched into {}, `failstream effect` measures it.",
            patch.root.display()
        )),
        Err(error) => warn(format!("`effect` will not know of this patch: {error}")),
    }
    Ok(())
}

/// The folder that the patch is for. None if there is none on this machine.
fn checkout(proposals: &[Proposal], named: Option<&Path>) -> Result<Option<PathBuf>> {
    let projects = Vec::from_iter(BTreeSet::from_iter(proposals.iter().map(|it| &it.project)));
    if let Some(folder) = named {
        if let [one, other, ..] = Vec::from_iter(projects.iter().filter(|it| !it.is_empty()))[..] {
            warn(format!("these proposals are of several projects, such as {one} and {other}"));
        }
        let found = folder.canonicalize().ok().filter(|it| it.is_dir());
        return found.map(Some).with_context(|| format!("the repository {} is no folder", folder.display()));
    }
    let [project] = projects[..] else {
        bail!(
            "these proposals are not all of one project; make a patch for each, or name a checkout with --repository"
        );
    };
    if project.is_empty() {
        return Ok(None);
    }
    if Site::new(&proposals[0].agent, project).workspace().is_on_this_machine() {
        return Ok(Some(project.into()));
    }
    let here = env::current_dir().ok().filter(|it| it.join(".git").exists());
    if here.is_none() {
        warn(
            "the project is not on this machine, so the patch takes its files to be new; name a checkout with --repository",
        );
    }
    Ok(here)
}

/// The other checkouts, and the homes that they are in.
fn private_folders(advisor: &Advisor, root: &Path) -> Result<BTreeSet<String>> {
    let home = |checkout: &str| {
        let names: Vec<_> = checkout.split('/').take(5).collect();
        Some(names.get(..names.iter().position(|it| ["home", "Users"].contains(it))? + 2)?.join("/"))
    };
    let checkouts = advisor.analysis.engine.projects()?.into_values().flat_map(|it| it.checkouts);
    let folders = checkouts.flat_map(|it| home(&it).into_iter().chain([it]));
    // A name as short as `/app` tells of nobody, and a rule may mean a folder of the project by it.
    let is_own = |folder: &str| root.starts_with(folder) && Path::new(folder).is_dir();
    Ok(folders.filter(|it| it.matches('/').count() > 1 && !is_own(it)).collect())
}

fn keep_private(proposal: &mut Proposal, folders: &BTreeSet<String>) -> Result<()> {
    let named_in = |text: &str| {
        let text = text.replace('\\', "/");
        let is_whole = |rest: &str| !rest.starts_with(|it: char| it.is_alphanumeric() || "-_".contains(it));
        folders.iter().find(|folder| text.split(folder.as_str()).skip(1).any(is_whole))
    };
    let change = &proposal.change;
    let added =
        change.rules.iter().filter(|_| change.removal.is_none()).chain(&change.instruction).chain(&change.stop_hook);
    let texts = added.chain(change.script.iter().map(|it| &it.content)).chain([&proposal.title]);
    if let Some(folder) = texts.filter_map(|text| named_in(text)).next() {
        bail!(
            "{} names {folder}, a folder on someone's own machine, which does not belong in a shared file",
            proposal.id
        );
    }
    // The deny rules that a note quotes may be from your own settings.
    proposal.notes.retain(|note| named_in(note).is_none() && !note.contains("the deny rule `"));
    Ok(())
}

fn print(app: &App, patch: &Patch, proposals: &[Proposal], parts: &[Vec<FileEdit>]) -> Result<()> {
    if app.format == Format::Table {
        return terminal::print_exact(&format!("{}\n{}", description(proposals), patch.diff(DIFF_CONTEXT)));
    }
    let ruling = |(proposal, edits): (&Proposal, &Vec<FileEdit>)| {
        let edits = edits.iter().filter(|edit| edit.has_effect());
        let diff = edits.clone().map(|edit| edit.diff(&patch.root, DIFF_CONTEXT)).collect();
        Ruling {
            id: proposal.id.clone(),
            status: "would_change",
            files: edits.map(|it| it.path.clone()).collect(),
            diff,
        }
    };
    decide::print(app, &Vec::from_iter(proposals.iter().zip(parts).map(ruling)), true)
}
