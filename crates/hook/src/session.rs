//! What the hook remembers of a session, from one event to the next.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::controller::{Rule, Watch};
use crate::modes::{Conduct, Told};

/// Past this, the delegate that was heard from longest ago is forgotten, so that the state stays small.
const MAX_THREADS: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub struct Session {
    /// The project's folder.
    pub root: Option<String>,
    /// The times that a person has spoken.
    pub turn: u64,
    /// The rule that makes writes and commands wait for a person.
    pub hold: Option<Rule>,
    pub usd: f64,
    pub is_over_budget: bool,
    /// Codex gives each delegate a log of its own.
    pub logs: BTreeSet<PathBuf>,
    #[serde(default)]
    pub conduct: Conduct,
    /// The one that was heard from last comes last.
    threads: Vec<Thread>,
}

/// The main agent, or one delegate. A delegate does not see what its parent was told.
#[derive(Default, Serialize, Deserialize)]
pub struct Thread {
    delegate_id: String,
    /// For each lesson that stopped a call, the hash of that call's input.
    pub stopped: BTreeMap<String, i64>,
    /// For each lesson, the calls after which it was given.
    pub noted: BTreeMap<String, Vec<Option<String>>>,
    pub watch: Watch,
    #[serde(default)]
    pub told: Told,
}

impl Session {
    pub fn take_thread(&mut self, delegate_id: &str) -> Thread {
        match self.threads.iter().position(|thread| thread.delegate_id == delegate_id) {
            Some(place) => self.threads.remove(place),
            None => Thread { delegate_id: delegate_id.to_owned(), ..Thread::default() },
        }
    }

    pub fn put_back(&mut self, thread: Thread) {
        self.threads.push(thread);
        let oldest = self.threads.iter().position(|thread| !thread.delegate_id.is_empty());
        if let Some(place) = oldest.filter(|_| self.threads.len() > MAX_THREADS) {
            self.threads.remove(place);
        }
    }
}
