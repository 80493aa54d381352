//! The hook's own folder, which lies in the store's.

pub(crate) mod checked;
mod modes;
mod records;

use std::collections::BTreeSet;
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use failstream_model::{Micros, digest};
use failstream_store::{HOOK_FOLDER, Store, create_private_dir, local_folder, may_hold_hook_folder};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use records::Trouble;

use crate::{Call, Client, Compiled, Result};

const DAY: Duration = Duration::from_secs(86_400);
/// As long as the clients keep a session that could be resumed.
const STATE_DAYS: u32 = 30;
const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Debug, Clone)]
pub struct Home(PathBuf);

/// The proposals that the person was told of, and when.
#[derive(Default, Serialize, serde::Deserialize)]
struct Announced {
    at: Micros,
    ids: BTreeSet<String>,
}

impl Home {
    pub fn of(store: &Store) -> Self {
        Self(store.local_folder().join(HOOK_FOLDER))
    }

    /// Without opening the store, which need not exist yet. `store` is as the user named it.
    pub fn find(store: Option<&Path>) -> Result<Self> {
        Ok(Self(local_folder(store)?.join(HOOK_FOLDER)))
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// One below it, which is made if need be.
    pub fn own_folder(&self, name: &str) -> Result<PathBuf> {
        self.prepared(&format!("{name}/any")).map(|_| self.0.join(name))
    }

    pub fn lessons_file(&self) -> PathBuf {
        self.0.join("lessons")
    }

    pub fn compiled(&self) -> Result<Compiled> {
        checked::read_with(&self.lessons_file(), |text| Compiled::from_lines(text, |_| true))
    }

    /// Less the lessons that cannot be about any of these calls.
    pub(crate) fn compiled_for(&self, calls: &[&Call]) -> Result<Compiled> {
        let words: String = calls.iter().map(|call| Compiled::searched_text(call)).collect();
        let is_wanted = |clue: &str| !calls.is_empty() && words.contains(clue);
        checked::read_with(&self.lessons_file(), |text| Compiled::from_lines(text, is_wanted))
    }

    pub fn set_compiled(&self, compiled: &Compiled) -> Result<()> {
        match *compiled == Compiled::default() {
            true => unless_missing(fs::remove_file(self.lessons_file())),
            false => checked::replace_text(&self.prepared("lessons")?, &compiled.to_lines()?),
        }
    }

    /// The ids of the proposals that were last on offer.
    pub fn waiting(&self) -> BTreeSet<String> {
        checked::read(&self.0.join("waiting")).unwrap_or_default()
    }

    /// Does nothing where no hook is in use.
    pub fn set_waiting(&self, ids: &BTreeSet<String>) -> Result<()> {
        if self.0.is_dir() && self.waiting() != *ids { checked::replace(&self.0.join("waiting"), ids) } else { Ok(()) }
    }

    /// How many proposals wait, if some are new to the person and a day has passed since they were last told.
    pub(crate) fn announce(&self, now: Micros) -> Result<Option<usize>> {
        let waiting = self.waiting();
        if waiting.is_empty() {
            return Ok(None);
        }
        self.update("announced", |told: &mut Announced| {
            let is_due = now.abs_diff(told.at) >= DAY.as_micros() as u64 && !waiting.is_subset(&told.ids);
            Ok(is_due.then(|| {
                *told = Announced { at: now, ids: waiting.clone() };
                waiting.len()
            }))
        })
    }

    /// A lesson is stale once the call that it stopped has worked. Accepting it anew starts afresh.
    pub fn is_stale(&self, id: &str, accepted_at: Micros) -> bool {
        self.0.join(stale_name(id, accepted_at)).exists()
    }

    pub(crate) fn mark_stale(&self, id: &str, accepted_at: Micros) -> Result<()> {
        self.open(&stale_name(id, accepted_at)).map(drop)
    }

    pub fn last_run(&self, client: Client) -> Option<SystemTime> {
        fs::metadata(self.0.join("ran").join(client.name())).and_then(|it| it.modified()).ok()
    }

    pub(crate) fn mark_run(&self, client: Client) -> Result<()> {
        Ok(self.open(&format!("ran/{}", client.name()))?.set_modified(SystemTime::now())?)
    }

    /// Changes a session's state, while all other hooks of that session wait.
    pub(crate) fn update_session<T: Default + Serialize + DeserializeOwned, R>(
        &self,
        session_id: &str,
        change: impl FnOnce(&mut T) -> Result<R>,
    ) -> Result<R> {
        self.update(&session_name(session_id), change)
    }

    /// Keeps the jobs of two sessions that end together from running at once, for as long as it is held.
    pub fn lock_background_work(&self) -> Result<File> {
        let file = self.open("background.lock")?;
        file.lock()?;
        Ok(file)
    }

    /// Of the sessions for which `is_wanted` is true of the time of their last event.
    fn remove_states(&self, is_wanted: impl Fn(SystemTime) -> bool) -> Result<()> {
        for entry in fs::read_dir(self.0.join("sessions")).into_iter().flatten().flatten() {
            let is_ours = entry
                .file_name()
                .to_str()
                .is_some_and(|name| name.len() == 16 && u64::from_str_radix(name, 16).is_ok());
            if is_ours && entry.metadata().and_then(|it| it.modified()).is_ok_and(&is_wanted) {
                unless_missing(fs::remove_dir_all(self.0.join(modes::AUDITS).join(entry.file_name())))?;
                unless_missing(fs::remove_file(entry.path()))?;
            }
        }
        Ok(())
    }

    pub fn remove_old_states(&self) -> Result<()> {
        self.remove_states(|time| time.elapsed().is_ok_and(|age| age > DAY * STATE_DAYS))
    }

    /// Erases all that is known of some sessions, or of the time before `before`.
    pub fn forget(&self, session_ids: &[String], before: Option<Micros>) -> Result<()> {
        if let Some(before) = before {
            self.remove_states(|time| jiff::Timestamp::try_from(time).is_ok_and(|it| it.as_microsecond() < before))?;
        }
        for id in session_ids.iter().filter(|_| before.is_none()) {
            unless_missing(fs::remove_dir_all(self.audit_folder(id)))?;
            unless_missing(fs::remove_file(self.0.join(session_name(id))))?;
        }
        let is_kept = |id: &String, at: Micros| before.map_or(!session_ids.contains(id), |before| at >= before);
        if self.modes().is_ok_and(|modes| modes.settings.values().any(|it| !it.moved.is_empty())) {
            // The session stays in `debug`, since only a person moves it on.
            self.update_modes(|modes| {
                let moves = modes.settings.values_mut().flat_map(|it| &mut it.moved);
                moves.filter(|(id, moved)| !is_kept(id, moved.at)).for_each(|(_, moved)| moved.handoff.clear());
            })?;
        }
        self.retain_records(is_kept)
    }

    fn update<T: Default + Serialize + DeserializeOwned, R>(
        &self,
        name: &str,
        change: impl FnOnce(&mut T) -> Result<R>,
    ) -> Result<R> {
        checked::update(&self.0.join(name), self.open(name)?, change)
    }

    /// Creates it if need be.
    fn open(&self, name: &str) -> Result<File> {
        let path = self.prepared(name)?;
        let opened = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(&path);
        Ok(opened.map_err(|error| format!("cannot write {}: {error}", path.display()))?)
    }

    /// The path of a file, with its folder made.
    fn prepared(&self, name: &str) -> Result<PathBuf> {
        let path = self.0.join(name);
        match (fs::metadata(&path), path.parent(), self.0.parent()) {
            (Ok(found), ..) if !found.is_file() => Err(format!("{} is no file", path.display()).into()),
            (Err(_), Some(folder), Some(store)) if !folder.is_dir() => match may_hold_hook_folder(store) {
                true => Ok(create_private_dir(folder).map(|()| path.clone())?),
                false => Err(format!("{} is no store", store.display()).into()),
            },
            _ => Ok(path),
        }
    }
}

fn session_name(session_id: &str) -> String {
    format!("sessions/{:016x}", digest(session_id))
}

fn stale_name(id: &str, accepted_at: Micros) -> String {
    format!("stale/{:016x}", digest(&format!("{id} {accepted_at}")))
}

fn unless_missing(outcome: io::Result<()>) -> Result<()> {
    match outcome {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}

/// Opening a pipe would wait for ever.
pub(crate) fn read_regular(path: &Path) -> io::Result<String> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(io::Error::other("it is no file, or larger than 64 MB"));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path)?.read_to_end(&mut bytes)?;
    Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}
