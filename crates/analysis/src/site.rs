//! One agent's work in one project.

use failstream_ratchet::{History, Project, Standing, Workspace};

use crate::folders;

/// An empty project stands for the sessions whose project is unknown, and in a lesson for all projects.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub agent: String,
    pub project: String,
}

impl Site {
    pub fn new(agent: &str, project: &str) -> Self {
        Self { agent: agent.to_owned(), project: project.to_owned() }
    }

    pub fn of(standing: &Standing) -> Self {
        Self::new(&standing.proposal.agent, &standing.project)
    }

    /// Its configuration, as it is now.
    pub fn workspace(&self) -> Workspace {
        Workspace::load(&self.agent, &self.project, folders::configuration())
    }

    pub(crate) fn without_calls(&self) -> Project {
        self.with_calls(History::default())
    }

    pub(crate) fn with_calls(&self, calls: History) -> Project {
        Project::new(self.project.clone(), self.workspace(), calls)
    }
}
