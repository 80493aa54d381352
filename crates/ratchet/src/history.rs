//! A project's stored calls, ready to be judged by rules.

use std::collections::HashSet;
use std::sync::Arc;

use failstream_policy::Decision;
use jiff::Timestamp;
use serde::Deserialize;

use crate::evidence::{Example, Incident};
use crate::request::{Input, Request, Requests};

/// What the log says of a permission prompt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Prompt {
    Approved,
    Refused,
    /// Nobody was there to grant it.
    Unanswered,
    None,
}

/// A row of the `past_calls` view. It repeats the fields of `Incident`, since `flatten` would buffer every value.
#[derive(Debug, Deserialize)]
pub struct PastCallRow {
    agent: String,
    pub project: String,
    session_id: String,
    call_id: String,
    step_id: String,
    started_at: Option<Timestamp>,
    duration_ms: Option<u64>,
    tokens: Option<u64>,
    step_nanos: Option<u64>,
    worth: u64,
    prompt_worth: u64,
    pub tool: String,
    target: Option<String>,
    command: Option<String>,
    outcome: String,
    cause: Option<String>,
    error: Option<String>,
    person_said: Option<String>,
    source_path: Option<String>,
    source_line: Option<u64>,
    path: Option<String>,
    subject: Option<String>,
    cwd: Option<String>,
    worktree: Option<String>,
    permission_mode: Option<String>,
    sandbox: Option<String>,
    is_escalated: bool,
    is_batch: bool,
    is_misuse: bool,
    prompt: Option<Prompt>,
    input: Option<String>,
}

/// A project may have hundreds of thousands, so texts that repeat are shared.
#[derive(Debug)]
pub struct PastCall {
    pub agent: Arc<str>,
    pub session_id: Arc<str>,
    pub call_id: Box<str>,
    step_id: Box<str>,
    pub started_at: Option<Timestamp>,
    duration_ms: Option<u64>,
    tokens: Option<u64>,
    step_nanos: Option<u64>,
    pub worth: u64,
    pub prompt_worth: u64,
    pub target: Option<Arc<str>>,
    pub outcome: Arc<str>,
    pub cause: Option<Arc<str>>,
    error: Option<Arc<str>>,
    person_said: Option<Arc<str>>,
    source_path: Option<Arc<str>>,
    source_line: Option<u64>,
    pub request: Arc<Request>,
    /// As its agent names it.
    pub mode: Option<Arc<str>>,
    /// None where the client did not log it.
    pub prompt: Option<Prompt>,
    /// Its output blames one of its own words, whatever its outcome says.
    pub is_misuse: bool,
    /// In its mode, something answers in the person's place.
    pub has_reviewer: bool,
    /// It was stopped by a sandbox that an allow rule would have let it leave.
    pub met_sandbox: bool,
}

/// The calls of one project, as they are read.
#[derive(Debug, Default)]
pub struct History {
    calls: Vec<PastCall>,
    requests: Requests,
    texts: HashSet<Arc<str>>,
}

impl History {
    pub fn add(&mut self, row: PastCallRow) {
        let mut share = |text: String| {
            self.texts.get(text.as_str()).cloned().unwrap_or_else(|| {
                let text = Arc::<str>::from(text);
                self.texts.insert(text.clone());
                text
            })
        };
        let input = Input {
            tool: share(row.tool),
            command: row.command.map(&mut share),
            json: row.input.map(String::into_boxed_str),
            path: row.path.map(&mut share),
            subject: row.subject.map(&mut share),
            cwd: row.cwd.map(&mut share),
            worktree: row.worktree.map(|worktree| (share(worktree), share(row.project))),
            sandbox: row.sandbox.map(&mut share),
            is_escalated: row.is_escalated,
            is_batch: row.is_batch,
        };
        self.calls.push(PastCall {
            agent: share(row.agent),
            session_id: share(row.session_id),
            call_id: row.call_id.into(),
            step_id: row.step_id.into(),
            started_at: row.started_at,
            duration_ms: row.duration_ms,
            tokens: row.tokens,
            step_nanos: row.step_nanos,
            worth: row.worth,
            prompt_worth: row.prompt_worth,
            target: row.target.map(&mut share),
            outcome: share(row.outcome),
            cause: row.cause.map(&mut share),
            error: row.error.map(&mut share),
            person_said: row.person_said.map(&mut share),
            source_path: row.source_path.map(&mut share),
            source_line: row.source_line,
            request: self.requests.share(input),
            mode: row.permission_mode.map(&mut share),
            prompt: row.prompt,
            is_misuse: row.is_misuse,
            has_reviewer: false,
            met_sandbox: false,
        });
    }

    /// The oldest first.
    pub(crate) fn calls_of(self, agent: &str) -> Vec<PastCall> {
        let mut calls = self.calls;
        calls.retain(|call| *call.agent == *agent);
        calls.sort_unstable_by(|one, other| one.order().cmp(&other.order()));
        calls
    }
}

impl PastCall {
    fn order(&self) -> impl Ord {
        (self.started_at.is_none(), self.started_at, &self.call_id)
    }

    pub fn example(&self) -> Example {
        let owned = |text: &Option<Arc<str>>| text.as_deref().map(str::to_owned);
        Example {
            session_id: self.session_id.to_string(),
            call_id: self.call_id.to_string(),
            started_at: self.started_at,
            tool: self.request.input.tool.to_string(),
            target: owned(&self.target),
            command: owned(&self.request.input.command),
            outcome: self.outcome.to_string(),
            cause: owned(&self.cause),
            error: owned(&self.error),
            person_said: owned(&self.person_said),
            source_path: owned(&self.source_path),
            source_line: self.source_line,
        }
    }

    pub fn incident(&self, project: &str) -> Incident {
        Incident {
            call: self.example(),
            agent: self.agent.to_string(),
            project: project.to_owned(),
            step_id: self.step_id.to_string(),
            duration_ms: self.duration_ms,
            tokens: self.tokens,
            step_nanos: self.step_nanos,
            worth: self.worth,
        }
    }

    /// For choosing allow rules, with the call and the mode as its agent's rules see them.
    pub fn as_prompt<'a, Call, Mode>(
        &'a self,
        call: &'a Call,
        mode: Mode,
    ) -> failstream_policy::Prompt<'a, Call, Mode> {
        let (weight, observed) = (self.prompt_worth.max(1), self.prompt.is_some());
        failstream_policy::Prompt { call, mode, session: &self.session_id, weight, observed }
    }

    /// The log is believed where it says that no one was asked. With a reviewer that is the norm.
    pub fn counts_as_ask(&self, decision: Decision) -> bool {
        self.prompt.map_or_else(|| self.could_ask(decision), |it| decision == Decision::Ask && it != Prompt::None)
    }

    /// Whether such a decision puts the call to a person, whatever the log says.
    pub fn could_ask(&self, decision: Decision) -> bool {
        decision == Decision::Ask && !self.has_reviewer
    }

    /// Refused in a way that an allow rule could overturn; hooks and the client's guards come first.
    pub fn is_refusal(&self) -> bool {
        let is_beyond_rules = matches!(self.cause.as_deref(), Some("hook" | "guard" | "sandbox"));
        &*self.outcome == "denied" && self.prompt.is_some() && (!is_beyond_rules || self.met_sandbox)
    }
}
