//! Follows symbolic links once for each path, and remembers where it looked.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::paths;

/// These lead somewhere else in each process, so where they lead says nothing about the machine.
const OF_THE_PROCESS: [&str; 3] = ["/proc/", "/dev/fd", "/dev/std"];

/// Where `path` leads, if it is itself a symbolic link. It costs one system call where it is none.
pub fn link_at(path: &str) -> Option<String> {
    Path::new(path).is_symlink().then(|| paths::real_path(path).unwrap_or_default())
}

/// Gives the real path behind an absolute one, if it can tell.
type Resolver = dyn Fn(&str) -> Option<String> + Send + Sync;

pub(super) struct Links {
    resolver: Option<Box<Resolver>>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    resolved: HashMap<String, Option<String>>,
    /// [`link_at`] of each path that was resolved, and of each folder above it.
    steps: BTreeMap<String, Option<String>>,
}

impl Links {
    /// Without a resolver, no link is followed.
    pub fn new(resolver: Option<Box<Resolver>>) -> Self {
        Self { resolver, seen: Mutex::default() }
    }

    pub fn resolve(&self, path: &str) -> Option<String> {
        let resolver = self.resolver.as_ref()?;
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = seen.resolved.get(path) {
            return known.clone();
        }
        for step in Path::new(path).ancestors().filter_map(Path::to_str) {
            if seen.steps.contains_key(step) {
                break;
            }
            if !OF_THE_PROCESS.iter().any(|start| step.starts_with(start)) {
                seen.steps.insert(step.to_owned(), link_at(step));
            }
        }
        seen.resolved.entry(path.to_owned()).or_insert(resolver(path)).clone()
    }

    pub fn steps(&self) -> BTreeMap<String, Option<String>> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner).steps.clone()
    }
}

impl fmt::Debug for Links {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Links").finish_non_exhaustive()
    }
}
