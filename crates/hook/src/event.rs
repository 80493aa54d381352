//! A client's payload, in terms that all clients share.

use std::path::PathBuf;

use failstream_ingest::Fields;
use serde_json::Value;

use crate::controller::rollout;
use crate::facts::{Call, Ending};
use crate::{Client, Result};

pub struct Event {
    /// As the client spells it.
    pub name: String,
    pub session_id: String,
    /// Empty for the main agent.
    pub delegate_id: String,
    pub cwd: String,
    pub transcript: Option<PathBuf>,
    pub context_window: Option<i64>,
    pub happening: Happening,
}

pub enum Happening {
    Start,
    /// A person spoke.
    Prompt,
    /// Something else reached the model, such as the end of a background task.
    Notice,
    /// A summary has taken the place of what the model was told.
    Compacted,
    Before(Call),
    After(Call, Ending),
    /// A step is over. These are all of its calls, with what the model is told of each, but not whether that is an error.
    Step(Vec<(Call, String)>),
    TurnEnd,
    End,
    Other,
}

impl Happening {
    pub fn calls(&self) -> Vec<&Call> {
        match self {
            Self::Before(call) | Self::After(call, _) => vec![call],
            Self::Step(calls) => calls.iter().map(|(call, _)| call).collect(),
            _ => Vec::new(),
        }
    }
}

impl Event {
    pub fn read(client: Client, payload: &Value) -> Result<Self> {
        let name = payload["hook_event_name"].text().ok_or("the payload names no event")?;
        let session_id = payload["session_id"].text().ok_or("the payload names no session")?;
        let cwd = payload["cwd"].text().unwrap_or_default();
        let call = |fields: &Value| -> Result<Call> {
            let tool = fields["tool_name"].text().ok_or("the payload names no tool")?;
            Ok(Call::new(client, fields["tool_use_id"].scalar(), tool, fields["tool_input"].clone(), cwd))
        };
        let transcript = payload["transcript_path"].text().map(PathBuf::from).filter(|path| path.is_absolute());
        let is_notice = || payload["prompt"].text().is_some_and(|text| text.starts_with("<task-notification>"));
        let happening = match name {
            "SessionStart" if payload["source"] == "compact" => Happening::Compacted,
            "SessionStart" => Happening::Start,
            // A delegate's prompt is the main agent's.
            "UserPromptSubmit" if is_notice() || payload["agent_id"].text().is_some() => Happening::Notice,
            "UserPromptSubmit" | "BeforeAgent" => Happening::Prompt,
            "PreToolUse" | "BeforeTool" => Happening::Before(call(payload)?),
            "PostToolUse" | "PostToolUseFailure" | "AfterTool" => {
                let call = call(payload)?;
                let logged_exit = || rollout::exit_code(transcript.as_deref()?, call.id.as_deref()?);
                let exit_code = if client == Client::Codex { logged_exit() } else { payload["exit_code"].exit_code() };
                let ending = Ending::of_payload(client, &call, payload, exit_code);
                Happening::After(call, ending)
            }
            "PostToolBatch" => {
                let told = |fields: &Value| Ok((call(fields)?, fields["tool_response"].words()));
                Happening::Step(payload["tool_calls"].list().iter().map(told).collect::<Result<_>>()?)
            }
            "Stop" | "AfterAgent" => Happening::TurnEnd,
            "SessionEnd" => Happening::End,
            _ => Happening::Other,
        };
        Ok(Self {
            name: name.to_owned(),
            session_id: session_id.to_owned(),
            delegate_id: payload["agent_id"].scalar().unwrap_or_default(),
            cwd: cwd.to_owned(),
            transcript,
            context_window: payload["context_window"]["context_window_size"].count(),
            happening,
        })
    }
}
