//! A project's stored calls, ready to be judged by rules.

use std::collections::{HashMap, HashSet};

use failstream_policy::claude_code::Mode;
use failstream_policy::{Decision, claude_code, codex};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::evidence::Incident;
use crate::rules::{CODEX, Request};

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

/// A row of the `past_calls` view.
#[derive(Debug, Deserialize)]
pub struct PastCallRow {
    #[serde(flatten)]
    pub incident: Incident,
    pub path: Option<String>,
    pub subject: Option<String>,
    pub cwd: Option<String>,
    pub worktree: Option<String>,
    pub permission_mode: Option<String>,
    pub sandbox: Option<String>,
    pub is_escalated: bool,
    /// Its lines were separate calls.
    pub is_batch: bool,
    /// Its output blames one of its own words, whatever its outcome says.
    pub is_misuse: bool,
    pub prompt: Option<Prompt>,
    /// As JSON without the command, where it is short.
    pub input: Option<String>,
}

#[derive(Debug)]
pub struct PastCall {
    pub incident: Incident,
    /// None where the client did not log it.
    pub prompt: Option<Prompt>,
    pub(crate) request: Request,
    pub(crate) is_misuse: bool,
    has_mode: bool,
}

impl From<PastCallRow> for PastCall {
    fn from(row: PastCallRow) -> Self {
        let request = if row.incident.agent == CODEX { row.codex_request() } else { row.claude_code_request() };
        let has_mode = row.permission_mode.is_some();
        Self { request, prompt: row.prompt, is_misuse: row.is_misuse, has_mode, incident: row.incident }
    }
}

impl PastCallRow {
    fn claude_code_request(&self) -> Request {
        let Self { incident, path, subject, .. } = self;
        let moved = |text: &str| match &self.worktree {
            Some(worktree) => text.replace(worktree, &incident.project),
            None => text.to_owned(),
        };
        let whole = self.input.as_deref().and_then(|input| serde_json::from_str(&moved(input)).ok());
        // A long input was cut, but the one field that rules look at is stored whole.
        let mut input = whole.filter(Value::is_object).unwrap_or_else(|| {
            let path = path.as_deref().map(moved);
            json!({ "file_path": path, "path": path, "url": subject, "skill": subject, "subagent_type": subject })
        });
        if let Some(command) = &incident.call.command {
            input["command"] = moved(command).into();
        }
        let call = claude_code::Call::new(&incident.call.tool, &input, self.cwd.as_deref().map(moved).as_deref());
        Request::ClaudeCode(call, self.permission_mode.as_ref().and_then(|mode| mode.parse().ok()).unwrap_or_default())
    }

    fn codex_request(&self) -> Request {
        let call = codex::Call::script(self.incident.call.command.as_deref().unwrap_or_default());
        let mode = codex::Mode::named(self.permission_mode.as_deref(), self.sandbox.as_deref());
        Request::Codex(call.escalated(self.is_escalated).batch(self.is_batch), mode)
    }
}

/// Gives a mode to each call that has none in the log: the first that its session recorded. A session that recorded none
/// is not taken to have asked about edits, nor about anything if the settings or most other sessions did not.
pub(crate) fn assume_modes(calls: &mut [PastCall], configured: Mode) {
    let mut recorded: HashMap<String, Mode> = HashMap::new();
    for call in calls.iter().filter(|call| call.has_mode) {
        if let (Request::ClaudeCode(_, mode), false) =
            (&call.request, recorded.contains_key(&call.incident.call.session_id))
        {
            recorded.insert(call.incident.call.session_id.clone(), *mode);
        }
    }
    let sessions = calls.iter().map(|call| &call.incident.call.session_id).collect::<HashSet<_>>().len();
    let is_usual = |mode| 2 * recorded.values().filter(|&&it| it == mode).count() > sessions;
    let mut unasked = [Mode::BypassPermissions, Mode::Auto].into_iter();
    let assumed = unasked.find(|&mode| mode == configured || is_usual(mode)).unwrap_or(Mode::AcceptEdits);
    for call in calls.iter_mut().filter(|call| !call.has_mode) {
        // A logged prompt shows that the session did ask.
        let assumed = if call.prompt.is_some_and(|it| it != Prompt::None) { Mode::Default } else { assumed };
        if let Request::ClaudeCode(_, mode) = &mut call.request {
            *mode = recorded.get(&call.incident.call.session_id).copied().unwrap_or(assumed);
        }
    }
}

impl PastCall {
    pub(crate) fn order(&self) -> impl Ord {
        let call = &self.incident.call;
        (call.started_at.is_none(), call.started_at, &call.call_id)
    }

    /// The log is believed where it says that no one was asked. In auto mode that is the norm.
    pub(crate) fn counts_as_ask(&self, decision: Decision) -> bool {
        self.prompt.map_or_else(|| self.could_ask(decision), |it| decision == Decision::Ask && it != Prompt::None)
    }

    /// Whether such a decision puts the call to a person, whatever the log says.
    pub(crate) fn could_ask(&self, decision: Decision) -> bool {
        decision == Decision::Ask && !matches!(self.request, Request::ClaudeCode(_, Mode::Auto))
    }

    pub(crate) fn met_codex_sandbox(&self) -> bool {
        matches!(self.request, Request::Codex(..)) && self.incident.call.cause.as_deref() == Some("sandbox")
    }

    /// Refused in a way that an allow rule could overturn; hooks and the client's guards come first.
    pub(crate) fn is_refusal(&self) -> bool {
        let is_beyond_rules = matches!(self.incident.call.cause.as_deref(), Some("hook" | "guard" | "sandbox"));
        self.incident.call.outcome == "denied"
            && self.prompt.is_some()
            && (!is_beyond_rules || self.met_codex_sandbox())
    }
}
