//! A sealed run, from its start to the files and logs that come out of it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use failstream_hook::{Home, Mode};
use failstream_ingest::Folders;
use failstream_queries::test_path_pattern;
pub use failstream_seal::{Diagnosis, enter};
use failstream_seal::{Ended, Request};
use log::warn;

use crate::Setup;
use crate::folders::from_env;
use crate::ingest::{self, Ingested};

/// `sealed_sessions.sql` knows a sealed session by it.
const TAG: (&str, &str) = ("sealed", "true");

pub struct Options<'a> {
    pub mode: Mode,
    pub command: &'a [OsString],
    pub has_network: bool,
    pub copies: bool,
    pub out: Option<&'a Path>,
}

pub struct Outcome {
    pub status: u8,
    pub checkout: PathBuf,
    /// The command has run by then, so a failure here does not replace its status.
    pub result: Result<Yield>,
    pub logs: Result<Option<Ingested>>,
}

pub enum Yield {
    Diagnosis {
        diagnosis: Diagnosis,
        file: PathBuf,
    },
    /// The reason is None if the command wrote none.
    NoDiagnosis(Option<String>),
    Patch {
        file: PathBuf,
        files: usize,
        left_out: Vec<String>,
    },
}

/// An error means that the command did not run.
pub fn run(setup: &Setup, options: &Options) -> Result<Outcome> {
    let hook = Home::find(setup.store.as_deref()).map_err(|error| anyhow!(error))?;
    let folders = || Folders { home: etcetera::home_dir().ok(), variable: &from_env };
    let redactor = setup.redactor()?;
    if let Some(out) = options.out {
        fs::create_dir_all(out).with_context(|| format!("cannot write {}", out.display()))?;
        ensure!(tempfile::tempfile_in(out).is_ok(), "cannot write {}", out.display());
    }
    let ended = failstream_seal::run(&Request {
        mode: options.mode,
        command: options.command,
        folder: env::current_dir().context("the current folder is gone")?,
        has_network: options.has_network,
        copies: options.copies,
        test_paths: test_path_pattern(&setup.config.test_paths())?,
        hook: hook.clone(),
        config: setup.config.path.clone(),
        folders: folders(),
    })?;
    let result = match options.mode {
        Mode::Debug => keep_diagnosis(&ended, options, &hook, |text| redactor.redact(text).into()),
        _ => keep_patch(&ended, options, &hook),
    };
    let logs = ended.bring_out_logs(&folders()).and_then(|paths| {
        let tags = vec![(TAG.0.to_owned(), TAG.1.to_owned())];
        let request = ingest::Request { paths, tags, may_find_nothing: true, ..ingest::Request::default() };
        (!request.paths.is_empty()).then(|| ingest::ingest(setup, &request, &|_, _| {})).transpose()
    });
    Ok(Outcome { status: ended.status, checkout: ended.place.checkout.clone(), result, logs })
}

fn keep_diagnosis(ended: &Ended, options: &Options, hook: &Home, redact: impl Fn(&str) -> String) -> Result<Yield> {
    const NAME: &str = "diagnosis.json";
    let diagnosis = match ended.diagnosis() {
        Ok(Some(diagnosis)) => diagnosis.map(redact),
        lack => {
            if let Some(old) = options.out.map(|out| out.join(NAME)).filter(|it| it.exists()) {
                warn!("{} is from an earlier run", old.display());
            }
            return Ok(Yield::NoDiagnosis(lack.err().map(|error| format!("{error:#}"))));
        }
    };
    let file = write(options, hook, NAME, (serde_json::to_string_pretty(&diagnosis)? + "\n").as_bytes())?;
    let handoff = serde_json::to_string(&diagnosis)?;
    hook.update_modes(|modes| modes.diagnoses.insert(ended.place.project.clone(), handoff))
        .map_err(|it| anyhow!(it))?;
    Ok(Yield::Diagnosis { diagnosis, file })
}

fn keep_patch(ended: &Ended, options: &Options, hook: &Home) -> Result<Yield> {
    let patch = ended.patch()?;
    let file = write(options, hook, "changes.patch", &patch.bytes)?;
    if ended.has_taken_diagnosis() {
        hook.update_modes(|modes| modes.diagnoses.remove(&ended.place.project)).map_err(|error| anyhow!(error))?;
    }
    Ok(Yield::Patch { file, files: patch.files, left_out: patch.left_out })
}

fn write(options: &Options, hook: &Home, name: &str, bytes: &[u8]) -> Result<PathBuf> {
    let usual = || hook.own_folder(&format!("sealed/{}", jiff::Timestamp::now().strftime("%Y-%m-%d-%H%M%S%.3f")));
    let folder = options.out.map_or_else(usual, |out| Ok(out.to_owned())).map_err(|error| anyhow!(error))?;
    let file = std::path::absolute(folder.join(name))?;
    fs::write(&file, bytes).with_context(|| format!("cannot write {}", file.display()))?;
    Ok(file)
}

pub fn applying_command(checkout: &Path, patch: &Path) -> String {
    let (checkout, patch) = (checkout.to_string_lossy(), patch.to_string_lossy());
    shlex::try_join(["git", "-C", &checkout, "apply", &patch]).unwrap_or_default()
}
