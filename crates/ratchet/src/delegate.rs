//! `tighten`, for a type of delegate that should only read: a list of tools, which binds.

use crate::change::{Change, DelegateTools};
use crate::evidence::Savings;
use crate::patterns::Pattern;
use crate::project::Project;
use crate::proposal::{Draft, Force, Proposal};
use crate::quote;

const READING_TOOLS: [&str; 3] = ["Read", "Grep", "Glob"];
const WRITING_TOOLS: [&str; 8] = ["Edit", "MultiEdit", "Write", "NotebookEdit", "Bash", "PowerShell", "Agent", "Task"];

pub(crate) fn propose(project: &Project, pattern: &Pattern) -> Option<Proposal> {
    let name = &pattern.origin.subject;
    let (folder, shown) = (project.workspace.capabilities().delegate_folder?, quote::name(name)?);
    let mut notes =
        vec!["It loses the shell too, since a command can write. Give it the diff to review in its prompt.".to_owned()];
    let change = match project.workspace.delegate(name) {
        Some(definition) => {
            let mut tools = definition.tools.clone().unwrap_or_default();
            // Splitting at commas may have cut a `Bash(a, b)` in two.
            tools.retain(|tool| quote::name(tool).is_some() && !WRITING_TOOLS.contains(&tool.as_str()));
            if definition.tools.as_ref() == Some(&tools) {
                return None;
            }
            let tools = if tools.is_empty() { READING_TOOLS.map(str::to_owned).into() } else { tools };
            Change { delegate: Some(DelegateTools { file: definition.path, tools }), ..Change::default() }
        }
        None => {
            let tools = READING_TOOLS.join(", ");
            notes.push(format!(
                "No file in `{folder}` defines it here. Put `tools: {tools}` in its front matter by hand."
            ));
            Change::default()
        }
    };
    let title = format!("Give the delegate type {shown} only tools that read");
    let proposal = project.propose(Draft { title, change, notes }, pattern.origin.clone(), &pattern.incidents);
    Some(Proposal { force: Force::Binds, saves: Savings::default(), ..proposal })
}
