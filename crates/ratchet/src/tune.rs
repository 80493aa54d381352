//! `tune`: a longer default time limit for commands.

use crate::change::{Change, Setting};
use crate::patterns::Pattern;
use crate::project::Project;
use crate::proposal::Draft;
use crate::quote;

const MINUTE_MS: u64 = 60_000;
/// The client's ceiling for one command, unless that is raised too.
const CEILING_MINUTES: u64 = 10;

pub(crate) fn default_timeout(project: &Project, pattern: &Pattern) -> Option<Draft> {
    let name = project.workspace.capabilities().timeout_setting?.to_owned();
    let longest_ms = pattern.amount?;
    // Half as much again, since the next run may be slower than any that was seen.
    let minutes = longest_ms.saturating_add(longest_ms / 2).div_ceil(MINUTE_MS).min(CEILING_MINUTES);
    let command = pattern.origin.fix.as_deref().and_then(quote::command);
    let setting = Setting { name, value: (minutes * MINUTE_MS).to_string() };
    Some(Draft {
        title: format!(
            "{} outlasts the default time limit; raise it to {minutes} minutes",
            command.as_deref().unwrap_or("A command")
        ),
        change: Change { setting: Some(setting), ..Change::default() },
        notes: vec![
            format!("The longest run that finished took {} s.", longest_ms / 1000),
            "The limit holds for every command that sets none of its own, so a hung one waits longer too.".to_owned(),
        ],
    })
}
