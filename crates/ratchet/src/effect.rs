//! What came of an accepted change.
//!
//! An opportunity is a session that did the kind of work that the change is about. Calls of one
//! session depend on each other, and counting them singly would make the interval too narrow.

use std::collections::{BTreeMap, HashMap, HashSet};

use failstream_policy::Decision;
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::change::RuleAction;
use crate::comparison::{Difference, Tally, Verdict, compare};
use crate::cost::{self, CostChange, SessionCost};
use crate::history::{PastCall, Prompt};
use crate::ledger::Standing;
use crate::measure::{Measure, is_met, runs};
use crate::patterns::commonest;
use crate::project::Project;
use crate::template::{Kind, Origin};
use crate::{steer, trial};

/// After this many sessions with no opportunity, an instruction no longer earns its place.
const IDLE_SESSIONS: usize = 20;
/// A line is rarely needed if, of at least ten later sessions, at most one in five gave it an opportunity.
const RARE: (usize, u64) = (10, 5);
const STALE: &str = "A call that this lesson stopped has since worked, so it is stale and stops no more.";

const MERGED: &str = "It is counted from when its patch was merged, in everyone's sessions. A session in a checkout that had \
    not pulled it yet counts as after.";

const ESTIMATED: &str = "The client did not log every approval, so prompts are estimated from the rules with and without \
    this change, as they were for the proposal.";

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
    /// Of the whole session, as far as it has a price.
    pub session_nanos: Option<i64>,
    pub session_requests: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Effect {
    pub id: String,
    pub kind: Kind,
    pub agent: String,
    #[serde(with = "crate::proposal::null_if_empty")]
    pub project: String,
    pub title: String,
    pub accepted_at: Timestamp,
    pub accepted_by: String,
    pub verdict: Verdict,
    /// What counts as a failure.
    pub measure: String,
    pub before: Tally,
    pub after: Tally,
    pub difference: Option<Difference>,
    /// Only of a `trim`, whose verdict rests on it.
    pub usd_per_request: Option<CostChange>,
    /// Some of the counted prompts are inferred from the rules, and not in the log.
    pub is_estimate: bool,
    /// `before` is then the sessions in which the change was withheld, and `after` those in which it was given.
    pub is_trial: bool,
    pub notes: Vec<String>,
    #[serde(skip_serializing)]
    pub has_instruction: bool,
    #[serde(skip_serializing)]
    pub is_rarely_needed: bool,
    /// The project's latest sessions, all after the change, gave it no opportunity.
    #[serde(skip_serializing)]
    pub is_idle: bool,
    #[serde(skip)]
    pub(crate) later_failures: Vec<String>,
}

impl Effect {
    /// With the fields that users are not shown.
    pub(crate) fn serialize_whole<S: Serializer>(effects: &[Self], serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Whole<'a> {
            #[serde(flatten)]
            shown: &'a Effect,
            has_instruction: bool,
            is_idle: bool,
            is_rarely_needed: bool,
        }
        serializer.collect_seq(effects.iter().map(|it| Whole {
            shown: it,
            has_instruction: it.has_instruction,
            is_idle: it.is_idle,
            is_rarely_needed: it.is_rarely_needed,
        }))
    }

    /// The interval is computed again, since a float may lose its last digit in JSON.
    pub(crate) fn deserialize_whole<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Self>, D::Error> {
        let exact = |it: Self| Self { difference: it.difference.and(compare(it.before, it.after).1), ..it };
        Ok(Vec::deserialize(deserializer)?.into_iter().map(exact).collect())
    }
}

/// A call that was an opportunity, and whether it failed.
pub(crate) type Trial<'a> = (&'a MarkedCall, bool);

pub fn effect(standing: &Standing, marked: &[MarkedCall], project: &Project) -> Effect {
    let decided = &standing.proposal;
    let mut notes = Vec::new();
    let Origin { template, subject, fix, .. } = &decided.origin;
    let (mut is_estimate, mut shows_opportunities) = (false, true);
    let (measure, trials) = match (template.traits().measure)(subject, fix.as_deref()) {
        Measure::Prompts => {
            let trials;
            (trials, is_estimate) = prompt_trials(standing, marked, project);
            let has_sandbox = project.workspace.capabilities().sandbox_warning.is_some();
            (if has_sandbox { "a call needed approval or met the sandbox" } else { "a call needed approval" }, trials)
        }
        Measure::Shape => {
            let asking = steer::asking_calls(project, subject);
            is_estimate = asking.iter().filter_map(|id| project.call(id)).any(|call| call.prompt.is_none());
            let commands = marked.iter().filter(|call| call.has_any(&["action:shell".to_owned()]));
            ("a command asked for its shape", commands.map(|call| (call, asking.contains(&*call.call_id))).collect())
        }
        Measure::Cost => ("more than a tenth of the calls failed", rough_sessions(marked)),
        Measure::AfterFiring => (trial::AFTER_FIRING, trial::after_firings(standing, marked)),
        Measure::Marks { failures, .. } if decided.change.hook.as_ref().is_some_and(|it| !it.stops) => {
            let trials: Vec<_> = marked.iter().map(|call| (call, call.has_any(&failures))).collect();
            ("the mistake was made a second time", trial::repeats(&trials))
        }
        Measure::Marks { failure, failures, mut work } => {
            work.extend(decided.change.script.iter().map(|script| runs(&format!("bash {}", script.path))));
            shows_opportunities = !work.is_empty() || decided.is_trial();
            let trials = marked.iter().map(|call| (call, call.has_any(&failures)));
            (failure, trials.filter(|&(call, failed)| failed || call.has_any(&work)).collect())
        }
    };
    notes.extend(is_estimate.then(|| ESTIMATED.to_owned()));
    notes.extend(standing.is_stale.then(|| STALE.to_owned()));
    notes.extend((decided.is_merged && !decided.is_in_hook()).then(|| MERGED.to_owned()));
    let (before, after) = if decided.is_trial() {
        trial::halves(standing, marked, &trials)
    } else {
        periods(standing, &trials, &mut notes)
    };
    let later = marked.iter().filter(|call| call.session_started_at.is_some_and(|start| start >= standing.at));
    let later = later.map(|call| &call.session_id).collect::<HashSet<_>>().len();
    let (tally_before, tally_after) = (tally(&before), tally(&after));
    let (verdict, difference) =
        if shows_opportunities { compare(tally_before, tally_after) } else { (Verdict::NotEnoughData, None) };
    let (verdict, usd_per_request) = match decided.kind {
        Kind::Trim => {
            notes.extend(match verdict {
                Verdict::Worse => Some("Failed calls rose. Weigh that against the cost.".to_owned()),
                _ => difference.map(|_| "Failed calls did not measurably rise.".to_owned()),
            });
            cost::compare(&session_costs(&before), &session_costs(&after))
        }
        _ => (verdict, None),
    };
    if !shows_opportunities {
        notes.push(format!(
            "A log does not show that a session could have done this and did not, so there is no rate to compare. \
             Of {later} later sessions, {} did it.",
            tally_after.failures
        ));
    }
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
        measure: measure.to_owned(),
        before: tally_before,
        after: tally_after,
        difference,
        usd_per_request,
        is_estimate,
        is_trial: decided.is_trial(),
        notes,
        is_rarely_needed: shows_opportunities && later >= RARE.0 && tally_after.opportunities * RARE.1 <= later as u64,
        has_instruction: decided.change.instruction.is_some(),
        is_idle: shows_opportunities && idle_sessions.len() >= IDLE_SESSIONS,
        later_failures: after.iter().filter(|(_, failed)| *failed).map(|(call, _)| call.call_id.clone()).collect(),
    }
}

/// Before the change, and after it.
fn periods<'a>(standing: &Standing, trials: &[Trial<'a>], notes: &mut Vec<String>) -> (Vec<Trial<'a>>, Vec<Trial<'a>>) {
    // A session that was already running had not read the change.
    let (before, mut after): (Vec<Trial>, Vec<Trial>) = trials.iter().partition(|(it, _)| it.started_at < standing.at);
    after.retain(|(call, _)| call.session_started_at.is_none_or(|start| start >= standing.at));
    notes.extend(shift("model", &before, &after, |call| call.model.as_deref()));
    notes.extend(shift("client", &before, &after, |call| call.client_version.as_deref()));
    (before, after)
}

/// The first call of each session, and whether many of the session's calls failed.
fn rough_sessions(marked: &[MarkedCall]) -> Vec<Trial<'_>> {
    let mut sessions: BTreeMap<&str, (&MarkedCall, usize, usize)> = BTreeMap::new();
    for call in marked {
        let (_, calls, failed) = sessions.entry(&call.session_id).or_insert((call, 0, 0));
        *calls += 1;
        *failed += usize::from(call.has_failed());
    }
    sessions.into_values().map(|(first, calls, failed)| (first, failed * 10 > calls)).collect()
}

fn session_costs(trials: &[Trial]) -> Vec<SessionCost> {
    trials.iter().filter_map(|(call, _)| Some((call.session_nanos? as f64, call.session_requests? as f64))).collect()
}

/// The calls that the change's rules cover, and whether any of their prompts is inferred.
fn prompt_trials<'a>(standing: &Standing, marked: &'a [MarkedCall], project: &Project) -> (Vec<Trial<'a>>, bool) {
    let (change, rules) = (&standing.proposal.change, &project.workspace.rules);
    // As a deny rule, a rule matches every call in which it has a part.
    let Ok(probe) = rules.blank().with(Decision::Deny, &change.rules) else {
        return (Vec::new(), false);
    };
    let is_touched =
        |call: &PastCall| probe.may_touch(call) && probe.denial(call).is_some_and(|denial| denial.rule.is_some());
    let earlier_rules = rules.without(Decision::Allow, &change.rules);
    // The project's folder may be a teammate's, or be on another branch.
    let merged_rules = standing.proposal.is_merged.then(|| rules.with(Decision::Allow, &change.rules).ok()).flatten();
    let (mut asked, mut is_estimate) = (HashMap::new(), false);
    for (call, decision) in project.judged().filter(|(call, _)| is_touched(call)) {
        let is_before = call.started_at.is_some_and(|time| time < standing.at);
        let did_ask = match call.prompt {
            Some(prompt) => prompt != Prompt::None || call.met_sandbox,
            // Removing a rule is not meant to spare prompts, so inferring more of them would say nothing.
            None if change.rule_action != Some(RuleAction::Allow) => continue,
            None if is_before => call.counts_as_ask(earlier_rules.decide(call)),
            None => call.counts_as_ask(merged_rules.as_ref().map_or(decision, |rules| rules.decide(call))),
        };
        // A call that would have run freely without the rule, as in a mode that never asks, shows nothing of it.
        let needs_rule = || call.could_ask(earlier_rules.decide(call)) || earlier_rules.confine(call);
        if did_ask || change.rule_action != Some(RuleAction::Allow) || needs_rule() {
            is_estimate |= call.prompt.is_none();
            asked.insert(&*call.call_id, did_ask);
        }
    }
    (marked.iter().filter_map(|call| Some((call, *asked.get(call.call_id.as_str())?))).collect(), is_estimate)
}

impl MarkedCall {
    pub(crate) fn has_failed(&self) -> bool {
        self.marks.iter().any(|mark| mark.starts_with("family:"))
    }

    fn has_any(&self, wanted: &[String]) -> bool {
        self.marks.iter().any(|mark| wanted.iter().any(|wanted| is_met(mark, wanted)))
    }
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
