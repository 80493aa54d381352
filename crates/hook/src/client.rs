//! The clients that run the hook, and the answers that each takes.

use std::slice;

use failstream_ingest::{Dialect, HOOK_DIALECTS};
use serde_json::{Map, Value, json};

use crate::answer::{Answer, marked};
use crate::event::Happening;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Client {
    ClaudeCode,
    Codex,
    Gemini,
    /// It has no hooks. Our plugin sends and takes what Claude Code would.
    OpenCode,
}

impl Client {
    pub const ALL: [Self; 4] = [Self::ClaudeCode, Self::Codex, Self::Gemini, Self::OpenCode];

    /// As in the `agent` column of the views.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
        }
    }

    pub fn named(typed: &str) -> Option<Self> {
        let name = typed.trim().to_lowercase().replace([' ', '_'], "-");
        Self::ALL.into_iter().find(|client| client.name() == name)
    }

    /// The events that the hook is installed for.
    pub fn events(self) -> &'static [&'static str] {
        match self {
            Self::ClaudeCode => &[
                "SessionStart",
                "UserPromptSubmit",
                "PreToolUse",
                "PostToolUse",
                "PostToolUseFailure",
                "PostToolBatch",
                "Stop",
                "SessionEnd",
            ],
            Self::Codex => &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"],
            Self::Gemini => &["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"],
            Self::OpenCode => &[],
        }
    }

    /// Three seconds, the most that Codex gives at a session's end, in the client's unit.
    pub fn timeout(self) -> u32 {
        if self == Self::Gemini { 3000 } else { 3 }
    }

    /// How ingest reads its calls and results.
    pub(crate) fn dialect(self) -> &'static Dialect {
        HOOK_DIALECTS
            .into_iter()
            .flatten()
            .find(|it| it.names.contains(&self.name()))
            .expect("each client has a reader")
    }

    /// In Codex an `ask` lets the call run, in Gemini CLI it overrides a deny rule, and OpenCode has none.
    pub(crate) fn can_ask(self) -> bool {
        self == Self::ClaudeCode
    }

    /// Whether a note in the answer to this event reaches the model.
    pub(crate) fn carries_notes(self, happening: &Happening) -> bool {
        match happening {
            Happening::After(..) => true,
            Happening::Before(_) | Happening::Step(_) => matches!(self, Self::ClaudeCode | Self::Codex),
            Happening::Start | Happening::Prompt | Happening::Notice | Happening::Compacted => self != Self::OpenCode,
            Happening::TurnEnd | Happening::End | Happening::Other => false,
        }
    }

    /// None for silence. Codex voids an answer that has a key which it does not know.
    pub(crate) fn render(self, event_name: &str, answer: &Answer) -> Option<Value> {
        let (mut top, mut specific) = (Map::new(), Map::new());
        if let Some(objection) = &answer.objection {
            let reason = json!(marked(slice::from_ref(&objection.reason)));
            let decision = json!(if objection.asks && self.can_ask() { "ask" } else { "deny" });
            match self {
                Self::Gemini => top.extend([("decision".into(), decision), ("reason".into(), reason)]),
                _ => specific
                    .extend([("permissionDecision".into(), decision), ("permissionDecisionReason".into(), reason)]),
            }
        }
        specific.extend(marked(&answer.notes).map(|text| ("additionalContext".into(), text.into())));
        top.extend(marked(&answer.for_person).map(|text| ("systemMessage".into(), text.into())));
        if !specific.is_empty() {
            specific.insert("hookEventName".into(), event_name.into());
            top.insert("hookSpecificOutput".into(), specific.into());
        }
        (!top.is_empty()).then(|| top.into())
    }
}
