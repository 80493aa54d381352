//! The state of a working tree: git's index as it once was, and the few files that differ from it.
//!
//! That index is never written again, so a comparison costs about as much as `git status`.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::git::{Blob, Git};
use crate::Result;

/// Of the files that one comparison copies. Any more are known by their size and time alone, and cannot be restored.
const MAX_COPIED_FILES: usize = 500;
const MAX_COPIED_BYTES: u64 = 16 << 20;

/// Nanoseconds, by the clock that files are stamped with. It can lag behind the system's.
pub type FileTime = i64;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Content {
    Absent,
    Copied(Blob),
    Uncopied(Stamp),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp(FileTime, u64);

#[derive(Serialize, Deserialize)]
struct Entry {
    indexed: Option<Blob>,
    content: Content,
    stamp: Option<Stamp>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Snapshot {
    taken_at: FileTime,
    entries: BTreeMap<String, Entry>,
}

#[derive(Debug)]
pub struct Change {
    pub path: String,
    pub before: Content,
    pub after: Content,
    pub is_tracked: bool,
    /// For a file that is gone, the time of its folder.
    pub at: FileTime,
}

impl Snapshot {
    /// Only files whose stamp has changed are read. Those for which `is_urgent` is true are copied first.
    pub fn retake(&self, git: &Git, now: FileTime, is_urgent: impl Fn(&str) -> bool) -> Result<Self> {
        let (mut entries, mut unread) = (BTreeMap::new(), Vec::new());
        for (path, indexed) in git.differing()? {
            let found = git.checkout.join(&path).symlink_metadata().ok().filter(|it| !it.is_dir());
            let stamp = found.as_ref().map(|it| Stamp(change_time(it), it.len()));
            // A file that was stamped in the very tick of the last look may have changed after it.
            let known =
                self.entries.get(&path).filter(|it| it.stamp == stamp && stamp.is_none_or(|it| it.0 < self.taken_at));
            unread.extend(found.filter(|_| known.is_none()).map(|found| (path.clone(), found)));
            let content =
                known.map(|it| it.content.clone()).or(stamp.map(Content::Uncopied)).unwrap_or(Content::Absent);
            entries.insert(path, Entry { indexed, content, stamp });
        }
        unread.sort_by_cached_key(|(path, found)| (!is_urgent(path), found.len()));
        for (path, blob) in copy(git, unread)? {
            entries.entry(path).and_modify(|entry| entry.content = Content::Copied(blob));
        }
        Ok(Self { taken_at: now, entries })
    }

    pub fn changes_to(&self, later: &Self, checkout: &Path) -> Vec<Change> {
        let only_later = later.entries.iter().filter(|(path, _)| !self.entries.contains_key(*path));
        let change = |(path, entry): (&String, &Entry)| {
            let indexed = entry.indexed.clone().map_or(Content::Absent, Content::Copied);
            let [earlier, now] = [self, later].map(|it| it.entries.get(path));
            let [before, after] = [earlier, now].map(|it| it.map_or(&indexed, |it| &it.content).clone());
            if before == after {
                return None;
            }
            let whole = checkout.join(path);
            let at = whole.ancestors().find_map(|it| it.symlink_metadata().ok()).map_or(0, |it| change_time(&it));
            // A file also joins or leaves the list when a rule starts or stops to ignore it.
            let is_as_it_was = at < self.taken_at || (entry.indexed.is_none() && now.is_none() && whole.is_file());
            (!is_as_it_was).then(|| Change {
                path: path.clone(),
                before,
                after,
                is_tracked: entry.indexed.is_some(),
                at,
            })
        };
        let mut changes: Vec<_> = self.entries.iter().chain(only_later).filter_map(change).collect();
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        changes
    }
}

fn copy(git: &Git, unread: Vec<(String, Metadata)>) -> Result<Vec<(String, Blob)>> {
    let (mut bytes, mut files, mut blobs) = (0, Vec::new(), Vec::new());
    let blob = |mode: &str, id: &str| Blob(format!("{mode} {}", id.trim()));
    for (path, found) in unread.into_iter().take(MAX_COPIED_FILES) {
        if found.is_symlink() {
            let target = fs::read_link(git.checkout.join(&path))?;
            let id = git.run(&["hash-object", "-w", "--stdin"], target.as_os_str().as_encoded_bytes())?;
            blobs.push((path, blob("120000", &String::from_utf8(id)?)));
        } else if found.is_file() && bytes + found.len() <= MAX_COPIED_BYTES && !path.contains(['\n', '\r']) {
            bytes += found.len();
            files.push((path, if is_executable(&found) { "100755" } else { "100644" }));
        }
    }
    if !files.is_empty() {
        let list: String = files.iter().map(|(path, _)| format!("./{path}\n")).collect();
        let ids = String::from_utf8(git.run(&["hash-object", "-w", "--stdin-paths"], list.as_bytes())?)?;
        blobs.extend(files.into_iter().zip(ids.lines()).map(|((path, mode), id)| (path, blob(mode, id))));
    }
    Ok(blobs)
}

/// Of the changes that have a copy of both sides. None if there are none.
pub fn patch(git: &Git, changes: &[&Change]) -> Result<Option<Vec<u8>>> {
    let changes: Vec<_> = changes.iter().filter(|it| it.can_be_undone()).collect();
    if changes.is_empty() {
        return Ok(None);
    }
    let index_of = |name: &'static str, side: fn(&Change) -> &Content| {
        let line = |change: &&&Change| match side(change) {
            Content::Copied(Blob(blob)) => format!("{blob}\t{}\0", change.path),
            _ => String::new(),
        };
        let _ = fs::remove_file(git.folder.join(name));
        let lines: String = changes.iter().map(line).collect();
        git.run_on(name, &["update-index", "-z", "--index-info"], lines.as_bytes()).map(|_| name)
    };
    let before = git.write_tree(index_of("before", |it| &it.before)?)?;
    git.patch_since(&before, "", index_of("after", |it| &it.after)?).map(Some)
}

impl Change {
    pub fn can_be_undone(&self) -> bool {
        [&self.before, &self.after].iter().all(|it| !matches!(it, Content::Uncopied(_)))
    }
}

/// On Unix it is the time that no program can set back.
pub fn change_time(found: &Metadata) -> FileTime {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        found.ctime().saturating_mul(1_000_000_000).saturating_add(found.ctime_nsec())
    }
    #[cfg(not(unix))]
    {
        let since_1970 = found.modified().ok().and_then(|it| it.duration_since(std::time::UNIX_EPOCH).ok());
        since_1970.map_or(0, |it| it.as_nanos() as i64)
    }
}

fn is_executable(found: &Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(found) & 0o100 != 0;
    #[cfg(not(unix))]
    return found.is_dir();
}
