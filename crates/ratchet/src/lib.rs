//! Turns patterns into proposals, replays them, and keeps the Principal's decisions.
//!
//! Internal to failstream: the public interface is the command line and its SQL views.

mod agent;
mod bind;
mod change;
mod close;
mod comparison;
mod cost;
mod delegate;
mod effect;
mod evidence;
mod graph;
mod group;
mod harness;
mod history;
mod hook;
mod ledger;
mod lesson;
mod measure;
mod open;
mod patch;
mod patterns;
mod personal;
mod plan;
mod probe;
mod project;
mod promote;
mod proposal;
mod propose;
mod quote;
mod ranking;
mod replay;
mod request;
mod route;
mod steer;
mod template;
mod tighten;
mod trial;
mod trim;
mod tune;
mod verify;
mod wording;
mod workspace;

use std::path::{Path, PathBuf};

use failstream_policy::edit::{EditError, FileError};

pub use agent::{AGENTS, Agent, CLAUDE_CODE, Capabilities, Folders, Place, TypedCall, agent};
pub use change::{Change, RuleAction};
pub use comparison::{Difference, Tally, Verdict};
pub use cost::CostChange;
pub use effect::{Effect, MarkedCall, effect};
pub use evidence::{Evidence, Example, Savings, Usd};
pub use graph::{Edge, EdgeState, Reach, graph};
pub use group::decisions;
pub use harness::{Harness, LayerCount};
pub use history::{History, PastCallRow};
pub use hook::{ANY_AGENT, HookForm, HookLesson, Installation};
pub use ledger::{Accepted, Decided, Ledger, Standing, plan_undo};
pub use lesson::Confidence;
pub use open::PromptsWithoutRule;
pub use patch::{Patch, Waiting};
pub use patterns::PatternCall;
pub use personal::Experience;
pub use plan::{FileEdit, plan};
pub use project::Project;
pub use proposal::{Force, Kind, Proposal, ProposalScope};
pub use propose::{Judgement, ProposalInputs};
pub use quote::is_invisible;
pub use ranking::Proposals;
pub use replay::Replay;
pub use tighten::audit;
pub use trim::Compaction;
pub use workspace::{Destination, Workspace};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] failstream_store::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("cannot write a record as JSON")]
    Json(#[from] serde_json::Error),
    #[error("{path} is left alone: {reason}")]
    Edit { path: PathBuf, reason: EditError },
    #[error("{0} is left alone: it exists, and holds something else")]
    Occupied(PathBuf),
    #[error("there is no home folder to hold the user's configuration")]
    NoHome,
    #[error(
        "there is no file to write: {0} reads no instruction file that failstream knows; \
         add the line to its prompt yourself, or name a file with --into"
    )]
    NoFile(String),
    #[error("{0} has no file for this scope; choose another with --scope, or name the file")]
    NoSuchScope(String),
    #[error("this change names a file of the project, so it takes --scope local or project")]
    ProjectOnly,
    #[error("this lesson is for all of your projects, so it takes --scope user, or a file named with --into")]
    UserOnly,
    #[error("{0} is accepted; `failstream undo {0}` takes it back")]
    InForce(String),
    #[error("{0} is neither accepted nor rejected, so there is nothing to undo")]
    Undecided(String),
    #[error("the decision is on record, but the hook does not know of it: {0}; run `failstream repair`")]
    Hook(String),
}

impl Error {
    fn in_file(path: &Path) -> impl FnOnce(EditError) -> Self {
        |reason| Self::Edit { path: path.to_owned(), reason }
    }
}
