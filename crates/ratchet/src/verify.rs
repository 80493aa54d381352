//! `verify`: a Stop hook that runs the project's own check.

use failstream_policy::Decision;

use crate::agent::StopHook;
use crate::change::{Change, Script};
use crate::evidence::Savings;
use crate::patterns::Pattern;
use crate::project::Project;
use crate::promote::is_fit_for_a_script;
use crate::proposal::{Draft, Proposal};
use crate::quote;

pub(crate) fn propose(project: &Project, pattern: &Pattern) -> Option<Proposal> {
    let StopHook { script: path, project_variable } = project.workspace.capabilities().stop_hook?;
    let check = pattern.origin.fix.as_deref().filter(|check| is_fit_for_a_script(project, check))?;
    let shown = quote::command(check)?;
    let is_unasked = project.workspace.rules.decide_command(check, None) == Decision::Allow;
    let mut notes = vec![
        "The hook sends the agent back once for each turn, and skips a git checkout that has not changed since it last ran.".to_owned(),
    ];
    notes.push("Logs show no hook that passes, so the audit and `effect` go on counting only the checks that the agent runs itself.".to_owned());
    notes.extend(
        (!is_unasked).then(|| format!("A hook runs without a prompt, and {shown} runs code that the agent can edit.")),
    );
    let change = Change {
        stop_hook: Some(format!("bash \"${project_variable}/{path}\"")),
        script: Some(Script { path: path.to_owned(), content: script(check, project_variable) }),
        ..Change::default()
    };
    let title = format!("Run {shown} when a turn ends, since work is left unchecked");
    let proposal = project.propose(Draft { title, change, notes }, pattern.origin.clone(), &pattern.incidents);
    Some(Proposal { loosens: !is_unasked, saves: Savings::default(), ..proposal })
}

fn script(check: &str, project_variable: &str) -> String {
    format!(
        r#"#!/usr/bin/env bash
# The agent was sent back already: blocking again could trap the session.
grep -Eq '"stop_hook_active": *true' && exit 0
cd "${project_variable}" || exit 0
if folder=$(git rev-parse --git-dir 2> /dev/null) && [ -d "$folder" ]; then
  state=$({{ git rev-parse HEAD; git diff HEAD; git ls-files -oz --exclude-standard | xargs -0 cksum --; }} 2>&1 | cksum)
  [ "$state" = "$(cat "$folder/failstream-checked" 2> /dev/null)" ] && exit 0
  echo "$state" > "$folder/failstream-checked"
fi
output=$({check} 2>&1) && exit 0
printf '%s\n' '`{check}` fails. Mend that, or say why it must fail.' "$(tail -n 40 <<< "$output")" >&2
exit 2
"#
    )
}
