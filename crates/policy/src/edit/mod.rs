//! Minimal edits to settings, rules and instruction files, and their undoing.
//!
//! [`apply`], [`Receipt::undo`] and [`withdraw`] work on text alone; `None` stands for a file that does not exist.
//! [`read_file`] and [`replace_file`] take that text from the disk and back.
//!
//! ```
//! use failstream_policy::Decision;
//! use failstream_policy::edit::{Change, apply};
//!
//! let change = Change::AddRule { list: Decision::Allow, rule: "Bash(make lint)".into() };
//! let edited = apply(&[change], None)?;
//! assert!(edited.text.as_deref().is_some_and(|text| text.contains("make lint")));
//! assert_eq!(edited.receipt.undo(edited.text.as_deref())?, None);
//! # Ok::<(), failstream_policy::edit::EditError>(())
//! ```

mod block;
mod delegate;
mod draft;
mod file;
mod hook;
mod json;
mod permissions;
mod policies;
mod receipt;
mod rules;
mod settings;
mod withdraw;

use serde::{Deserialize, Serialize};

pub use draft::{Draft, remove_stale_drafts};
pub(crate) use file::read_regular;
pub use file::{FileError, check_replaceable, link_target, missing_folders, read_file, real_path, replace_file};
use hook::Hook;
pub use receipt::Receipt;
use receipt::Step;
pub use withdraw::{Withdrawn, withdraw};

use crate::codex::Fault;
use crate::{Decision, RuleError};

/// One change to one file. Making it a second time changes nothing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Change {
    /// Appends a rule to a list of a settings file.
    AddRule { list: Decision, rule: String },
    /// Removes every copy of a rule from a list.
    RemoveRule { list: Decision, rule: String },
    /// Removes every copy of a rule but the first.
    RemoveRepeats { list: Decision, rule: String },
    /// Sets a value under `env` in a settings file.
    SetEnv { name: String, value: String },
    /// Leaves a skill out of the list that the model is sent.
    HideSkill { name: String },
    /// Appends a Stop hook that runs a command, in a settings file.
    AddStopHook { command: String },
    /// Appends a hook for any event. The time limit is in the client's own unit.
    AddHook { event: String, command: String, timeout: u32 },
    /// Sets the list of tools in a delegate's front matter.
    SetTools { tools: Vec<String> },
    /// Appends a `prefix_rule`, as failstream writes it, to a `.rules` file.
    AppendRule { rule: String },
    /// Appends a `[[rule]]` table to one of Gemini CLI's policy files.
    AppendPolicy { list: Decision, rule: String },
    /// Adds a pattern under `permission.bash` for OpenCode. Make it with
    /// [`Policy::addition`](crate::opencode::Policy::addition), which knows `otherwise`: what other files decide
    /// about all commands.
    AddPermission { list: Decision, rule: String, otherwise: Option<Decision> },
    /// Appends a list item to the marked block of a Markdown file. Make it with
    /// [`InstructionFile::add_line`](crate::claude_code::InstructionFile::add_line), which knows the `imports`:
    /// the files that a new block names, so that they stay loaded.
    AddLine { line: String, imports: Vec<String> },
}

/// The outcome of [`apply`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edited {
    /// The new content. `None` when the file was absent and nothing was added.
    pub text: Option<String>,
    /// What [`Receipt::undo`] needs.
    pub receipt: Receipt,
}

/// Why a file's text was left alone. The caller adds the file's name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    /// The client ignores such a file as a whole.
    #[error("the file is not a valid settings file: {0}")]
    Settings(String),
    /// A rule added to such a file might have no effect.
    #[error(transparent)]
    RulesFile(#[from] Fault),
    /// The markers of the instruction block are repeated, unpaired or out of order.
    #[error("the file must hold `{}` and then `{}` once each, or neither", block::BEGIN, block::END)]
    Markers,
    /// The rule to add could match no call.
    #[error(transparent)]
    Rule(#[from] RuleError),
    /// The text to add could be read as more than one rule, line or value.
    #[error("the text to add {0}")]
    Text(&'static str),
}

/// Makes changes to the text of one file, in order. All the rest keeps its bytes.
pub fn apply(changes: &[Change], old: Option<&str>) -> Result<Edited, EditError> {
    let mut text = old.unwrap_or_default().to_owned();
    let mut steps = Vec::new();
    for change in changes {
        let step = match change {
            Change::AddRule { list, rule } => settings::add_rule(&mut text, *list, rule)?,
            Change::RemoveRule { list, rule } => settings::remove_rule(&mut text, *list, rule, 0)?,
            Change::RemoveRepeats { list, rule } => settings::remove_rule(&mut text, *list, rule, 1)?,
            Change::HideSkill { name } => settings::hide_skill(&mut text, name)?,
            Change::SetEnv { name, value } => settings::set_env(&mut text, name, value)?,
            Change::AddStopHook { command } => Hook::stop(command)
                .add(&mut text)?
                .map(|created| Step::AddedStopHook { command: command.clone(), created }),
            Change::AddHook { event, command, timeout } => {
                let created = Hook { event, command, timeout: Some(*timeout) }.add(&mut text)?;
                created.map(|created| Step::AddedHook {
                    event: event.clone(),
                    command: command.clone(),
                    timeout: *timeout,
                    created,
                })
            }
            Change::SetTools { tools } => delegate::set_tools(&mut text, tools)?,
            Change::AppendRule { rule } => rules::append_rule(&mut text, rule)?,
            Change::AppendPolicy { list, rule } => policies::append(&mut text, *list, rule)?,
            Change::AddPermission { list, rule, otherwise } => permissions::add(&mut text, *list, rule, *otherwise)?,
            Change::AddLine { line, imports } => block::add_line(&mut text, line, imports)?,
        };
        steps.extend(step);
    }
    let receipt = Receipt::new(old, &text, changes, steps);
    Ok(Edited { text: (old.is_some() || !text.is_empty()).then_some(text), receipt })
}

fn line_end(text: &str) -> &'static str {
    if text.find('\n').is_some_and(|at| text[..at].ends_with('\r')) { "\r\n" } else { "\n" }
}

/// Refuses what a person reading the diff could not see, or would see on another line.
fn check_visible(text: &str) -> Result<(), EditError> {
    let is_invisible = |c: char| {
        c.is_control()
            || (c.is_whitespace() && c != ' ')
            || matches!(c, '\u{AD}' | '\u{61C}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}')
            || matches!(c, '\u{FEFF}' | '\u{E0000}'..='\u{E01EF}')
    };
    if text.contains(is_invisible) {
        Err(EditError::Text("holds a line break or an invisible character"))
    } else {
        Ok(())
    }
}
