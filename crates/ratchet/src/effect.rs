//! What came of an accepted change.
//!
//! An opportunity is a session that did the kind of work that the change is about. Calls of one
//! session depend on each other, and counting them singly would make the interval too narrow.

use std::collections::{BTreeMap, HashMap, HashSet};

use failstream_policy::Decision;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::comparison::{Difference, Tally, Verdict, compare};
use crate::history::{PastCall, Prompt};
use crate::ledger::{Decided, Standing};
use crate::patterns::commonest;
use crate::proposal::{Kind, Origin};
use crate::rules::{CODEX, Rules};

/// After this many sessions with no opportunity, an instruction no longer earns its place.
const IDLE_SESSIONS: usize = 20;

/// A row of the `marked_calls` view.
#[derive(Debug, Deserialize)]
pub struct MarkedCall {
    pub call_id: String,
    pub session_id: String,
    pub session_started_at: Option<Timestamp>,
    pub started_at: Timestamp,
    pub client_version: Option<String>,
    pub model: Option<String>,
    pub marks: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Effect {
    pub id: String,
    pub kind: Kind,
    pub agent: String,
    pub project: String,
    pub title: String,
    pub accepted_at: Timestamp,
    pub accepted_by: String,
    pub verdict: Verdict,
    /// What counts as a failure.
    pub measure: &'static str,
    pub before: Tally,
    pub after: Tally,
    pub difference: Option<Difference>,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub has_instruction: bool,
    /// The project's latest sessions, all after the change, gave it no opportunity.
    #[serde(skip)]
    pub is_idle: bool,
    #[serde(skip)]
    pub(crate) later_failures: Vec<String>,
}

/// A call that was an opportunity, and whether it failed.
type Trial<'a> = (&'a MarkedCall, bool);

pub fn effect(standing: &Standing, marked: &[MarkedCall], calls: &[PastCall]) -> Effect {
    let decided = &standing.proposal;
    let mut notes = Vec::new();
    let (measure, trials) = match decided.kind {
        Kind::Open if decided.agent == CODEX => {
            ("a call needed approval or met the sandbox", prompt_trials(decided, marked, calls, &mut notes))
        }
        Kind::Tighten if decided.change.delegate.is_some() => marked_trials(decided, marked),
        Kind::Open | Kind::Tighten => ("a call needed approval", prompt_trials(decided, marked, calls, &mut notes)),
        _ => marked_trials(decided, marked),
    };
    // A session that was already running had not read the change.
    let (before, mut after): (Vec<Trial>, Vec<Trial>) = trials.iter().partition(|(it, _)| it.started_at < standing.at);
    after.retain(|(call, _)| call.session_started_at.is_none_or(|start| start >= standing.at));
    notes.extend(shift("model", &before, &after, |call| call.model.as_deref()));
    notes.extend(shift("client", &before, &after, |call| call.client_version.as_deref()));
    let (tally_before, tally_after) = (tally(&before), tally(&after));
    let (verdict, difference) = compare(tally_before, tally_after);
    let last_use = after.iter().map(|(call, _)| call.started_at).max().unwrap_or(standing.at);
    let idle = marked.iter().filter(|call| call.session_started_at.is_some_and(|start| start > last_use));
    let idle_sessions: HashSet<_> = idle.map(|call| &call.session_id).collect();
    Effect {
        id: decided.id.clone(),
        kind: decided.kind,
        agent: decided.agent.clone(),
        project: standing.project.clone(),
        title: decided.title.clone(),
        accepted_at: standing.at,
        accepted_by: standing.who.clone(),
        verdict,
        measure,
        before: tally_before,
        after: tally_after,
        difference,
        notes,
        has_instruction: decided.change.instruction.is_some(),
        is_idle: idle_sessions.len() >= IDLE_SESSIONS,
        later_failures: after.iter().filter(|(_, failed)| *failed).map(|(call, _)| call.call_id.clone()).collect(),
    }
}

fn prompt_trials<'a>(
    decided: &Decided,
    marked: &'a [MarkedCall],
    calls: &[PastCall],
    notes: &mut Vec<String>,
) -> Vec<Trial<'a>> {
    // As a deny rule, a rule matches every call in which it has a part.
    let blank = Rules::blank(&decided.agent, decided.project.as_ref());
    let Ok(probe) = blank.with(Decision::Deny, &decided.change.rules) else {
        return Vec::new();
    };
    let is_touched = |call: &&PastCall| probe.denial(&call.request).is_some_and(|denial| denial.rule.is_some());
    let mut touched: Vec<&PastCall> = calls.iter().filter(is_touched).collect();
    if touched.iter().any(|call| call.prompt == Some(Prompt::Approved)) {
        touched.retain(|call| call.prompt.is_some());
    } else if touched.iter().any(|call| call.prompt.is_none()) {
        notes.push("The client did not log approvals, so only refusals are counted.".to_owned());
    }
    let asked = |call: &PastCall| call.prompt.is_some_and(|prompt| prompt != Prompt::None) || call.met_codex_sandbox();
    let failed: HashMap<_, _> = touched.iter().map(|call| (&call.incident.call.call_id, asked(call))).collect();
    marked.iter().filter_map(|call| Some((call, *failed.get(&call.call_id)?))).collect()
}

fn marked_trials<'a>(decided: &Decided, marked: &'a [MarkedCall]) -> (&'static str, Vec<Trial<'a>>) {
    let Origin { template, subject, fix } = &decided.origin;
    let runs = |command: &str| format!("runs:{command}");
    let action = |action: &str| vec![format!("action:{action}")];
    let own_commands = || [Some(subject), fix.as_ref()].into_iter().flatten().map(|it| runs(it)).collect();
    let template = template.strip_prefix("bind_").unwrap_or(template);
    // A refusal by the rule that binds a lesson is the same mistake, made again.
    let mistake = ("the mistake was made", vec![format!("mistake:{subject}"), format!("refused:{subject}")]);
    let refusal = ("the boundary was hit", vec![format!("refused:{subject}")]);
    let large = ("an output was too large", vec![format!("large:{subject}"), format!("mistake:{subject}")]);
    let ((measure, failures), work): (_, Vec<String>) = match template {
        "flag" => (mistake, vec![runs(subject.rsplit_once(' ').map_or(subject, |(family, _)| family))]),
        "subcommand" | "script" | "program" | "module" | "command" if fix.is_some() => (mistake, own_commands()),
        "subcommand" | "script" => (mistake, vec![runs(subject.split(' ').next().unwrap_or(subject))]),
        "unchecked" => (("work ended unchecked", vec!["unchecked".to_owned()]), action("edit")),
        "delegate_tools" => {
            (("the delegate wrote", vec![format!("wrote:{subject}")]), vec![format!("actor:{subject}")])
        }
        _ if template.starts_with("route_") => {
            (("another route was taken", vec![format!("route:{subject}")]), vec!["refused".to_owned()])
        }
        "habit" => {
            let slip = ("the slip was made", vec![format!("family:{subject}")]);
            (slip, action(if subject == "directory" { "read" } else { "edit" }))
        }
        "missing_path" => (mistake, action("read")),
        "delegate" => (mistake, action("delegate")),
        "large_file" => (large, action("read")),
        "large_output" => (large, own_commands()),
        "slow_command" | "default_timeout" => (("a command timed out", vec!["timeout".to_owned()]), Vec::new()),
        "long_command" | "sequence" => {
            let typed = subject.lines().last().map(|line| format!("command:{line}"));
            let script = decided.change.script.iter().map(|script| runs(&format!("bash {}", script.path)));
            (("the command was typed out", typed.into_iter().collect()), script.collect())
        }
        "close_read" => (refusal, action("read")),
        "close_edit" | "guard_isolation" => (refusal, action("edit")),
        "close_host" => (refusal, action("fetch")),
        "close_delegate" => (refusal, action("delegate")),
        _ if decided.kind == Kind::Close && !decided.origin.template.starts_with("bind_") => (refusal, action("shell")),
        _ => (mistake, action("shell")),
    };
    let has = |call: &MarkedCall, marks: &[String]| call.marks.iter().any(|mark| marks.contains(mark));
    let is_opportunity = |call: &&MarkedCall| match template {
        "slow_command" => has(call, &[runs(subject)]),
        "default_timeout" => has(call, &fix.as_deref().map_or_else(|| action("shell"), |family| vec![runs(family)])),
        _ => has(call, &work) || has(call, &failures),
    };
    (measure, marked.iter().filter(is_opportunity).map(|call| (call, has(call, &failures))).collect())
}

fn tally(trials: &[Trial]) -> Tally {
    let mut sessions: BTreeMap<&str, bool> = BTreeMap::new();
    for (call, failed) in trials {
        *sessions.entry(&call.session_id).or_default() |= failed;
    }
    Tally { opportunities: sessions.len() as u64, failures: sessions.values().filter(|&&failed| failed).count() as u64 }
}

fn shift<'a>(
    what: &str,
    before: &[Trial<'a>],
    after: &[Trial<'a>],
    value: impl Fn(&'a MarkedCall) -> Option<&'a str>,
) -> Option<String> {
    let usual = |trials: &[Trial<'a>]| commonest(trials.iter().filter_map(|(call, _)| value(call))).first().copied();
    let (before, after) = (usual(before)?, usual(after)?);
    (before != after)
        .then(|| format!("The usual {what} changed from {before} to {after}, which may explain a difference."))
}
