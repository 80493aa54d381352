//! Puts the hook into the clients' settings, and does its slow work once a session has ended.

pub mod seal;

use std::path::{self, Path, PathBuf};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, anyhow};
use failstream_hook::{Client, Home, SMALL_PROGRAM};
use failstream_ingest::find_repository;
use failstream_policy::Scope;
use failstream_ratchet::{Installation, Ledger};
use failstream_store::{BucketUrl, local_folder};

use crate::ingest::{Request, ingest, usual_logs};
use crate::{Advisor, Analysis, Setup, folders, open_ledger};

/// A client may write its last records after it has run its hooks.
const SETTLING: Duration = Duration::from_millis(500);

/// The checkout that holds the current folder, or else that folder.
pub fn current_project() -> Result<PathBuf> {
    let folder = env::current_dir().context("the current folder is gone")?;
    Ok(find_repository(&folder).map_or(folder, |repository| repository.checkout))
}

/// The command names its program and its store by whole paths, since a client's hooks may see another environment.
pub fn installation(setup: &Setup, client: Client, scope: Scope) -> Result<Installation> {
    let text = |path: &Path| -> Result<String> {
        Ok(path::absolute(path)?.to_str().with_context(|| format!("{} is not valid UTF-8", path.display()))?.to_owned())
    };
    let own = env::current_exe()?;
    let small = own.with_file_name(format!("{SMALL_PROGRAM}{}", env::consts::EXE_SUFFIX));
    let mut command = if small.is_file() { vec![text(&small)?] } else { vec![text(&own)?, "hook".to_owned()] };
    let store = match &setup.store {
        Some(place) if BucketUrl::parse(place)?.is_some() => place.to_string_lossy().into_owned(),
        place => text(&local_folder(place.as_deref())?)?,
    };
    command.extend(["run", "--agent", client.name(), "--store", &store].map(str::to_owned));
    if setup.config.is_named {
        command.extend(["--config".to_owned(), text(&setup.config.path)?]);
    }
    Ok(Installation::new(client, scope, &current_project()?, folders::configuration(), command)?)
}

/// Those that have a folder of their own on this machine.
pub fn clients_in_use(setup: &Setup) -> Vec<Client> {
    let has_folder = |client: &Client| {
        let file = installation(setup, *client, Scope::User).map(|it| it.file).unwrap_or_default();
        file.ancestors().nth(if *client == Client::OpenCode { 2 } else { 1 }).is_some_and(Path::is_dir)
    };
    Client::ALL.into_iter().filter(has_folder).collect()
}

pub fn installed(ledger: &Ledger) -> Vec<Installation> {
    ledger.standing().iter().filter_map(|it| Installation::of(&it.proposal)).collect()
}

/// Whether it is installed for some agent, or has run all the same.
pub fn is_in_use(setup: &Setup) -> Result<bool> {
    let home = Home::find(setup.store.as_deref()).map_err(|error| anyhow!(error))?;
    Ok(Client::ALL.into_iter().any(|client| home.last_run(client).is_some())
        || (!setup.lacks_store() && !installed(&Ledger::read_only(&setup.store()?)?).is_empty()))
}

/// The store's projects that have a folder on this machine.
pub fn local_projects(setup: &Setup) -> Result<Vec<PathBuf>> {
    if setup.lacks_store() {
        return Ok(Vec::new());
    }
    let sql = "SELECT DISTINCT project AS text FROM sessions WHERE project IS NOT NULL";
    let projects = Analysis::open(setup, crate::Scope::default())?.texts(sql, &[])?;
    Ok(projects.into_iter().map(PathBuf::from).filter(|it| it.is_dir()).collect())
}

/// Makes the store if there is none yet, and the hook's folder in it.
pub fn ledger_for_installing(setup: &Setup) -> Result<Ledger> {
    let store = setup.open_store(true)?;
    failstream_store::create_private_dir(Home::of(&store).folder())?;
    open_ledger(&store)
}

/// Stores a session's logs, and notes which proposals now wait. With no logs named, it reads the agent's usual folder.
pub fn finish(setup: &Setup, client: Client, logs: &[PathBuf]) -> Result<()> {
    let home = Home::find(setup.store.as_deref()).map_err(|error| anyhow!(error))?;
    thread::sleep(SETTLING);
    let _alone = home.lock_background_work().map_err(|error| anyhow!(error))?;
    // Claude Code keeps its delegates' logs in a folder beside the session's own.
    let delegates = logs.iter().map(|log| log.with_extension("")).filter(|folder| folder.is_dir());
    let paths = if logs.is_empty() {
        usual_logs(Some(client.name()))?
    } else {
        logs.iter().cloned().chain(delegates).collect()
    };
    ingest(setup, &Request { paths, may_find_nothing: true, ..Request::default() }, &|_, _| {})?;
    Advisor::open(setup, crate::Scope::default())?.proposals()?;
    home.remove_old_states().map_err(|error| anyhow!(error))
}
