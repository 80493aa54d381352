//! A project's stored calls, ready to be judged by rules.

use failstream_policy::Decision;
use failstream_policy::claude_code::{self, Call, Mode, Policy};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::evidence::Incident;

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
#[derive(Debug, Default, Deserialize)]
pub struct PastCallRow {
    #[serde(flatten)]
    pub incident: Incident,
    pub path: Option<String>,
    pub subject: Option<String>,
    pub cwd: Option<String>,
    pub worktree: Option<String>,
    pub permission_mode: Option<String>,
    pub prompt: Option<Prompt>,
    /// As JSON without the command, where it is short.
    pub input: Option<String>,
}

#[derive(Debug)]
pub struct PastCall {
    pub incident: Incident,
    /// None where the client did not log it.
    pub prompt: Option<Prompt>,
    pub(crate) call: Call,
    pub(crate) mode: Mode,
}

impl From<PastCallRow> for PastCall {
    fn from(row: PastCallRow) -> Self {
        let PastCallRow { incident, path, subject, .. } = &row;
        let moved = |text: &str| match &row.worktree {
            Some(worktree) => text.replace(worktree, &incident.project),
            None => text.to_owned(),
        };
        let whole = row.input.as_deref().and_then(|input| serde_json::from_str(&moved(input)).ok());
        // A long input was cut, but the one field that rules look at is stored whole.
        let mut input = whole.filter(Value::is_object).unwrap_or_else(|| {
            let path = path.as_deref().map(moved);
            json!({ "file_path": path, "path": path, "url": subject, "skill": subject, "subagent_type": subject })
        });
        if let Some(command) = &incident.command {
            input["command"] = moved(command).into();
        }
        Self {
            call: Call::new(&incident.tool, &input, row.cwd.as_deref().map(moved).as_deref()),
            mode: row.permission_mode.and_then(|mode| mode.parse().ok()).unwrap_or_default(),
            prompt: row.prompt,
            incident: row.incident,
        }
    }
}

impl PastCall {
    pub(crate) fn decision(&self, policy: &Policy) -> Decision {
        policy.decide(&self.call, self.mode).decision
    }

    /// The log is believed where it says that no one was asked. In auto mode that is the norm.
    pub(crate) fn counts_as_ask(&self, decision: Decision) -> bool {
        decision == Decision::Ask && self.prompt.map_or(self.mode != Mode::Auto, |prompt| prompt != Prompt::None)
    }

    pub(crate) fn as_prompt(&self) -> claude_code::Prompt<'_> {
        claude_code::Prompt {
            call: &self.call,
            mode: self.mode,
            session: &self.incident.session_id,
            weight: self.incident.worth.max(1),
            observed: self.prompt.is_some(),
        }
    }

    /// Refused in a way that an allow rule could overturn; hooks and the client's guards come first.
    pub(crate) fn is_refusal(&self) -> bool {
        let cause = self.incident.cause.as_deref();
        self.incident.outcome == "denied"
            && self.prompt.is_some()
            && !matches!(cause, Some("hook" | "guard" | "sandbox"))
    }
}
