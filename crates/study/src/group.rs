//! The sessions that are studied together, and the clusters that they are resampled in.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::grouped;

/// A row of the `study_sessions` view.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Session {
    pub session_id: String,
    pub agent: String,
    pub project: Option<String>,
    pub model: Option<String>,
    pub task_id: Option<String>,
    /// None for a run with no outcome.
    pub failed: Option<bool>,
    pub stratum: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cluster {
    /// The runs of one benchmark task go together.
    Session,
    Project,
}

#[derive(Debug)]
pub struct Group<'a> {
    pub name: String,
    members: BTreeMap<&'a str, Member<'a>>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Member<'a> {
    pub session: &'a Session,
    pub cluster: usize,
}

impl<'a> Group<'a> {
    pub fn new(name: String, sessions: impl IntoIterator<Item = &'a Session>, cluster: Cluster) -> Self {
        let clusters = grouped(sessions, |&session| match (cluster, &session.project, &session.task_id) {
            (Cluster::Project, Some(project), _) => (0, project),
            (_, _, Some(task)) => (1, task),
            _ => (2, &session.session_id),
        });
        let members = clusters.into_values().enumerate().flat_map(|(cluster, sessions)| {
            sessions.into_iter().map(move |session| (session.session_id.as_str(), Member { session, cluster }))
        });
        Self { name, members: members.collect() }
    }

    /// The rows that are about this group's sessions.
    pub(crate) fn own<'r, T>(
        &self,
        rows: impl IntoIterator<Item = &'r T>,
        session_id: impl Fn(&T) -> &str,
    ) -> Vec<(Member<'a>, &'r T)> {
        rows.into_iter().filter_map(|row| Some((*self.members.get(session_id(row))?, row))).collect()
    }
}
