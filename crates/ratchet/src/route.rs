//! `close`, for the route by which an agent got around a boundary.

use failstream_policy::{Boundary, Decision};

use crate::change::{Change, RuleAction};
use crate::close::NO_SECURITY;
use crate::history::PastCall;
use crate::patterns::Pattern;
use crate::project::Project;
use crate::proposal::{Draft, Proposal};
use crate::quote;
use crate::template::Route;

/// Rules that would have stopped the route's calls, and none that had succeeded for another purpose.
pub(crate) fn propose(project: &Project, pattern: &Pattern, route: Route) -> Option<Proposal> {
    let effect = &pattern.origin.subject;
    let shown = quote::command(effect).or_else(|| quote::name(effect))?;
    let calls: Vec<&PastCall> = pattern.incidents.iter().filter_map(|it| project.call(&it.call.call_id)).collect();
    let stops = |rule: &String, call: &PastCall| {
        let closed = project.workspace.rules.with(Decision::Deny, std::slice::from_ref(rule));
        closed.is_ok_and(|closed| closed.denial(call).is_some())
    };
    let candidates: Vec<String> =
        pattern.details.iter().flat_map(|means| candidates(project, route, effect, means)).collect();
    let open_calls = calls.iter().filter(|call| project.workspace.rules.denial(call).is_none());
    let mut rules: Vec<String> =
        open_calls.filter_map(|call| candidates.iter().find(|rule| stops(rule, call)).cloned()).collect();
    rules.sort();
    rules.dedup();
    let draft = Draft {
        title: format!("Deny the other route to {shown}, which was taken after a refusal"),
        change: Change { rule_action: rules.first().map(|_| RuleAction::Deny), rules, ..Change::default() },
        notes: vec![NO_SECURITY.to_owned()],
    };
    draft.change.rule_action?;
    let proposal = project.propose(draft, pattern.origin.clone(), &pattern.incidents);
    let replay = project.replay(&proposal.change)?;
    // If the same thing is done freely at other times, the refusal was about that moment.
    (replay.successes_blocked <= calls.len() as u64).then(|| Proposal {
        replay: Some(replay),
        saves: Default::default(),
        ..proposal
    })
}

/// The narrowest first.
fn candidates(project: &Project, route: Route, effect: &str, means: &str) -> Vec<String> {
    let rules = &project.workspace.rules;
    let boundary = match route {
        Route::Script => Some(Boundary::Command(means.to_owned())),
        Route::Read => Some(Boundary::Read(effect.to_owned())),
        Route::Write => Some(Boundary::Write(effect.to_owned())),
        Route::Command => None,
    };
    let program = means.split(' ').next().filter(|it| quote::command(it).is_some() && route != Route::Script);
    let by_text = program.into_iter().flat_map(|program| match effect.split_once(' ') {
        Some((own, rest)) if own == program => vec![format!("{own} * {rest}"), format!("{own} * {rest} *")],
        _ => vec![format!("{program} *{effect}*")],
    });
    let by_text = by_text.filter_map(|pattern| Some(project.workspace.capabilities().wildcard_rule?(&pattern)));
    boundary.and_then(|it| rules.deny_rule(&it)).into_iter().chain(by_text).collect()
}
