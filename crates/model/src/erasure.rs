//! What `forget` leaves behind, so that no later ingest brings the rows back.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::{Fact, Micros, digest};

/// One thing that was forgotten. Ids are kept as digests only.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Erasure {
    pub session_digest: Option<i64>,
    /// A call, request or event, which other sessions may hold copies of.
    pub row_digest: Option<i64>,
    pub before_at: Option<Micros>,
}

impl Erasure {
    pub fn session(session_id: &str) -> Self {
        Self { session_digest: Some(digest(session_id)), ..Self::default() }
    }

    pub fn row(shared_id: &str) -> Self {
        Self { row_digest: Some(digest(shared_id)), ..Self::default() }
    }

    pub fn before(time: Micros) -> Self {
        Self { before_at: Some(time), ..Self::default() }
    }
}

/// All of a store's erasures, ready to test rows against.
#[derive(Debug, Default)]
pub struct Erased {
    sessions: HashSet<i64>,
    rows: HashSet<i64>,
    before: Option<Micros>,
}

impl Erased {
    pub fn covers(&self, fact: &impl Fact) -> bool {
        let holds = |digests: &HashSet<i64>, id: &str| !digests.is_empty() && digests.contains(&digest(id));
        holds(&self.sessions, fact.session_id())
            || fact.shared_id().is_some_and(|id| holds(&self.rows, id))
            || fact.time().zip(self.before).is_some_and(|(time, before)| time < before)
    }
}

impl FromIterator<Erasure> for Erased {
    fn from_iter<I: IntoIterator<Item = Erasure>>(erasures: I) -> Self {
        let mut erased = Self::default();
        for erasure in erasures {
            erased.sessions.extend(erasure.session_digest);
            erased.rows.extend(erasure.row_digest);
            erased.before = erased.before.max(erasure.before_at);
        }
        erased
    }
}
