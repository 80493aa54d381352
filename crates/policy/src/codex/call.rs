//! A tool call, parsed once so that it can be judged many times.

use failstream_shell::MAX_LINE_BYTES;
use serde_json::Value;

use super::script::{self, SCRIPT_OPTIONS, SHELLS};
use crate::words::listed;

/// `bash` is the name that hooks are given.
const SHELL_TOOLS: &str = "shell shell_command exec_command local_shell container.exec exec bash";

/// A tool call, parsed once.
#[derive(Debug, Clone)]
pub struct Call {
    pub(super) shape: Shape,
    pub(super) is_escalated: bool,
    pub(super) is_batch: bool,
}

#[derive(Debug, Clone)]
pub(super) enum Shape {
    /// The argument lists that rules are matched against.
    Commands(Vec<Vec<String>>),
    /// A script that the client matches only as a whole, behind the name of the person's shell.
    Opaque { script: String, forces_removal: bool },
    /// What the client does with it cannot be told.
    Unreadable { part: String, why: &'static str },
}

impl Call {
    /// A call as the model makes it: `cmd` or `command` holds a script or an argument list.
    pub fn new(tool: &str, input: &Value) -> Self {
        let unreadable = |why| Self::of(Shape::Unreadable { part: tool.to_owned(), why });
        let command = input.get("cmd").unwrap_or(&input["command"]);
        let words = serde_json::from_value::<Vec<String>>(command.clone()).ok().filter(|words| !words.is_empty());
        let call = match (command.as_str(), words) {
            _ if !listed(SHELL_TOOLS, &tool.trim().to_lowercase()) => unreadable("a tool other than the shell"),
            (Some(script), _) => Self::script(script),
            (_, Some(words)) => {
                let inner = script::inner_script(&words).and_then(script::plain_commands);
                Self::of(Shape::Commands(inner.unwrap_or_else(|| vec![words])))
            }
            _ => unreadable("a call without `cmd` or `command`"),
        };
        let asks_for_more = input["sandbox_permissions"].as_str().is_some_and(|wish| wish != "use_default");
        call.escalated(asks_for_more || input["with_escalated_permissions"] == true)
    }

    /// A script for the person's shell.
    pub fn script(script: &str) -> Self {
        let part = || script.to_owned();
        Self::of(match script::plain_commands(script) {
            Some(commands) => Shape::Commands(commands),
            None if script.len() > MAX_LINE_BYTES => Shape::Unreadable { part: part(), why: "a script of this length" },
            None => Shape::Opaque { script: part(), forces_removal: script::script_forces_removal(script, 0) },
        })
    }

    /// Says whether the call asks to leave the sandbox.
    #[must_use]
    pub fn escalated(self, is_escalated: bool) -> Self {
        Self { is_escalated, ..self }
    }

    /// Says whether its lines were separate calls, of which only some may have asked to leave the sandbox.
    #[must_use]
    pub fn batch(self, is_batch: bool) -> Self {
        Self { is_batch, ..self }
    }

    fn of(shape: Shape) -> Self {
        Self { shape, is_escalated: false, is_batch: false }
    }
}

/// The argument lists that a script may be run with.
pub(super) fn usual_wrappings(script: &str) -> impl Iterator<Item = [String; 3]> {
    let shells = ["/bin/", "/usr/bin/"].into_iter().flat_map(|folder| SHELLS.map(|shell| format!("{folder}{shell}")));
    shells.flat_map(move |shell| SCRIPT_OPTIONS.map(|option| [shell.clone(), option.to_owned(), script.to_owned()]))
}
