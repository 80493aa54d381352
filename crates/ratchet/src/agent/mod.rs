//! The agents whose configuration failstream can change. A proposal asks for a capability, never for a name.

mod claude_code;
mod codex;
mod commands;
mod folders;
mod gemini;
mod interface;
mod opencode;
mod openhands;
mod rules;

pub use claude_code::NAME as CLAUDE_CODE;
pub use folders::{Folders, Place};
pub use interface::{Agent, Capabilities, StopHook, TypedCall};
pub use rules::{Rules, SecretTest};

/// Each of these passes the conformance test, in `tests/ratchet/conformance.rs`.
pub static AGENTS: &[&dyn Agent] =
    &[&claude_code::ClaudeCode, &codex::Codex, &gemini::Gemini, &opencode::OpenCode, &openhands::OpenHands];

/// An agent that is not in [`AGENTS`] gets instructions only, which its user must place.
pub fn agent(name: &str) -> &'static dyn Agent {
    AGENTS.iter().copied().find(|agent| agent.name() == name).unwrap_or(&interface::Unknown)
}
