//! Turns the paths that a user names into the sources to read.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fmt, process};

use walkdir::WalkDir;

use crate::{Error, Exclusions, beside, readers, trial};

/// Inside a folder, only these are opened. A file that the user names may be called anything.
const LOG_EXTENSIONS: [&str; 7] = ["jsonl", "ndjson", "json", "log", "txt", "csv", "tsv"];
const COMPRESSED_EXTENSIONS: [&str; 2] = ["gz", "zst"];
/// JSON files that agents keep logins and keys in, in the same folders as their logs.
const LOGIN_NAMES: [&str; 7] = ["auth", "credentials", "creds", "secrets", "tokens", "accounts", "settings"];

/// What the agents' usual folders depend on.
pub struct Folders<'a> {
    pub home: Option<PathBuf>,
    /// Gives an environment variable that is set and not empty.
    pub variable: &'a dyn Fn(&str) -> Option<PathBuf>,
}

impl Folders<'_> {
    /// The folder that a variable names, or else `usual` in the home folder.
    pub(crate) fn get(&self, variable: &str, usual: &str) -> Option<PathBuf> {
        (self.variable)(variable).or_else(|| Some(self.home.as_ref()?.join(usual)))
    }

    /// What matches a pattern in that folder.
    pub(crate) fn find(&self, variable: &str, usual: &str, pattern: &str) -> Vec<PathBuf> {
        self.get(variable, usual).map(|folder| beside::matching(&folder, pattern)).unwrap_or_default()
    }

    /// The same, in the home folder.
    pub(crate) fn find_at_home(&self, pattern: &str) -> Vec<PathBuf> {
        self.home.iter().flat_map(|home| beside::matching(home, pattern)).collect()
    }
}

#[derive(Debug)]
pub enum Source {
    File {
        path: PathBuf,
        metadata: Metadata,
    },
    /// A named pipe, as `<(command)` gives.
    Pipe(PathBuf),
    Stdin,
}

#[derive(Debug, Default)]
pub struct Discovery {
    /// Each once, however many of the paths lead to it.
    pub sources: Vec<Source>,
    pub excluded: usize,
    /// Files in a folder that were not opened, because of their name.
    pub other_files: Vec<PathBuf>,
    pub unreadable: Vec<(PathBuf, io::Error)>,
}

pub fn discover(paths: &[PathBuf], exclusions: &Exclusions) -> Result<Discovery, Error> {
    let mut found = Discovery::default();
    let mut files = BTreeMap::new();
    for path in paths {
        if path.as_os_str() == "-" {
            if !found.sources.iter().any(|source| matches!(source, Source::Stdin)) {
                found.sources.push(Source::Stdin);
            }
            continue;
        }
        let unreadable = |source| Error::Path { path: path.clone(), source };
        let metadata = fs::metadata(path).map_err(unreadable)?;
        if metadata.is_dir() {
            walk(&fs::canonicalize(path).map_err(unreadable)?, &mut files, &mut found);
        } else if metadata.is_file() {
            files.insert(fs::canonicalize(path).map_err(unreadable)?, metadata);
        } else {
            found.sources.push(Source::Pipe(path.clone()));
        }
    }
    for (path, metadata) in files {
        if exclusions.excludes_path(&path) {
            found.excluded += 1;
        } else {
            found.sources.push(Source::File { path, metadata });
        }
    }
    Ok(found)
}

fn walk(folder: &Path, files: &mut BTreeMap<PathBuf, Metadata>, found: &mut Discovery) {
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let wanted = |entry: &walkdir::DirEntry| {
        let path = entry.path();
        let is_closed = path.ends_with(".git") || holds_logins(path) || readers::is_companion(path);
        entry.depth() == 0 || !(is_closed || trial::is_companion(path))
    };
    // Until a link is met, each path is as canonical as the folder's.
    let mut has_met_link = false;
    for entry in entries.filter_entry(wanted) {
        has_met_link |= entry.as_ref().is_ok_and(walkdir::DirEntry::path_is_symlink);
        let real = |path: &Path| if has_met_link { fs::canonicalize(path) } else { Ok(path.to_owned()) };
        match entry {
            Ok(entry) if !entry.file_type().is_file() => {}
            Ok(entry) if !has_log_name(entry.path()) => found.other_files.push(entry.into_path()),
            Ok(entry) => match real(entry.path()).and_then(|path| Ok((fs::metadata(&path)?, path))) {
                Ok((metadata, path)) => drop(files.insert(path, metadata)),
                Err(error) => found.unreadable.push((entry.into_path(), error)),
            },
            // The folder that a link cycle leads back to is already being read.
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                found.unreadable.extend(error.into_io_error().map(|error| (path, error)));
            }
        }
    }
}

fn holds_logins(path: &Path) -> bool {
    let last_word = beside::name(path).strip_suffix(".json").and_then(|stem| stem.rsplit(['-', '_', '.']).next());
    last_word.is_some_and(|word| LOGIN_NAMES.contains(&word))
}

/// Hidden files are left closed: beside logs, they hold logins.
fn has_log_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let extension = name.rsplit('.').next().unwrap_or_default();
    let is_compressed_log = COMPRESSED_EXTENSIONS.contains(&extension) && !name.contains(".tar.");
    !name.starts_with('.') && (LOG_EXTENSIONS.contains(&extension) || is_compressed_log || readers::is_log_name(&name))
}

impl Source {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File { path, .. } => Some(path),
            Self::Pipe(_) | Self::Stdin => None,
        }
    }

    pub fn bytes(&self) -> u64 {
        match self {
            Self::File { metadata, .. } => metadata.len(),
            Self::Pipe(_) | Self::Stdin => 0,
        }
    }

    pub(crate) fn open(&self) -> io::Result<Box<dyn Read>> {
        Ok(match self {
            Self::File { path, .. } | Self::Pipe(path) => Box::new(File::open(path)?),
            Self::Stdin => Box::new(io::stdin()),
        })
    }

    /// Changes whenever the content may have. Taken before the read, so growth during it shows.
    pub(crate) fn fingerprint(&self) -> String {
        let nanos = |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |age| age.as_nanos());
        let Self::File { path, metadata } = self else {
            return format!("{self} {} {}", process::id(), nanos(SystemTime::now()));
        };
        let state = |file: &Metadata| (file.len(), file.modified().map_or(0, nanos), status_change(file));
        let others: Vec<_> = readers::dependencies(path).filter_map(|other| other.metadata().ok()).collect();
        format!("{self} {:?}", [metadata].into_iter().chain(&others).map(state).collect::<Vec<_>>())
    }
}

/// Shows a rewrite that kept the size and put the modification time back.
#[cfg(unix)]
fn status_change(metadata: &Metadata) -> (i64, i64) {
    use std::os::unix::fs::MetadataExt;
    (metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn status_change(_: &Metadata) -> (i64, i64) {
    (0, 0)
}

impl fmt::Display for Source {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File { path, .. } | Self::Pipe(path) => path.display().fmt(out),
            Self::Stdin => out.write_str("<stdin>"),
        }
    }
}
