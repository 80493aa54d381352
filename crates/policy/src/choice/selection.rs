//! A greedy cover of prompts by rules, where one prompt may need several.

use std::collections::{BTreeMap, BTreeSet};

use super::{Candidate, Opening, Prompt, Wording};

struct Demand<'a> {
    index: usize,
    session: &'a str,
    weight: u64,
    candidates: Vec<Candidate>,
}

#[derive(Default)]
pub(super) struct Pool<'a> {
    demands: Vec<Demand<'a>>,
}

pub(super) struct Selection {
    /// In order, with no calls credited yet.
    pub rules: Vec<Opening>,
    /// For each call, the positions of the rules that it needs.
    pub needs: BTreeMap<usize, BTreeSet<usize>>,
    /// The calls that need a rule with too little evidence, each with the part that needs it.
    pub unsupported: Vec<(usize, String)>,
}

/// The sessions behind one rule at its widest, by the exact spelling that they used.
type Spellings<'a> = BTreeMap<Option<&'a Wording>, BTreeSet<&'a str>>;

impl<'a> Pool<'a> {
    pub fn add<Call, Mode>(&mut self, index: usize, prompt: &Prompt<'a, Call, Mode>, candidates: Vec<Candidate>) {
        self.demands.push(Demand { index, session: prompt.session, weight: prompt.weight, candidates });
    }

    pub fn select(&self, min_sessions: usize) -> Selection {
        let mut families: BTreeMap<&str, (&Wording, Spellings)> = BTreeMap::new();
        for demand in &self.demands {
            for candidate in &demand.candidates {
                let (_, spellings) =
                    families.entry(&candidate.widest.rule).or_insert((&candidate.widest, Spellings::new()));
                spellings.entry(candidate.exact.as_ref()).or_default().insert(demand.session);
            }
        }
        let supported: BTreeMap<&str, &Wording> = families
            .iter()
            .filter_map(|(name, (widest, spellings))| Some((*name, narrowest(widest, spellings, min_sessions)?)))
            .collect();
        let rule_for = |candidate: &Candidate| {
            let wording = *supported.get(candidate.widest.rule.as_str())?;
            (wording.rule == candidate.widest.rule || Some(wording) == candidate.exact.as_ref()).then_some(wording)
        };

        let mut unsupported = Vec::new();
        let mut wanted = Vec::new();
        let mut weights: BTreeMap<BTreeSet<&Wording>, u64> = BTreeMap::new();
        for demand in &self.demands {
            if let Some(candidate) = demand.candidates.iter().find(|candidate| rule_for(candidate).is_none()) {
                unsupported.push((demand.index, candidate.part.clone()));
                continue;
            }
            let rules: BTreeSet<&Wording> = demand.candidates.iter().filter_map(rule_for).collect();
            let weight = weights.entry(rules.clone()).or_default();
            *weight = weight.saturating_add(demand.weight);
            wanted.push((demand.index, rules));
        }

        let order = greedy_order(weights);
        let positions: BTreeMap<&Wording, usize> = order.iter().copied().zip(0..).collect();
        let opening = |wording: &&Wording| Opening {
            rule: wording.rule.clone(),
            name: wording.name.as_ref().unwrap_or(&wording.rule).clone(),
            lets_through: wording.lets_through.clone(),
            cures: Vec::new(),
            evidence: Vec::new(),
            needs: Vec::new(),
        };
        Selection {
            rules: order.iter().map(opening).collect(),
            needs: wanted
                .into_iter()
                .map(|(index, rules)| (index, rules.iter().map(|rule| positions[rule]).collect()))
                .collect(),
            unsupported,
        }
    }
}

/// The commonest exact spelling, unless enough sessions used others. So one odd session widens nothing.
fn narrowest<'a>(widest: &'a Wording, spellings: &Spellings<'a>, min_sessions: usize) -> Option<&'a Wording> {
    let sessions_without = |left_out: Option<&Wording>| {
        let others = spellings.iter().filter(|(exact, _)| left_out.is_none() || **exact != left_out);
        others.flat_map(|(_, sessions)| sessions).collect::<BTreeSet<_>>().len()
    };
    let enough = min_sessions.max(1);
    let exact = spellings.iter().filter_map(|(exact, sessions)| Some((sessions.len(), (*exact)?)));
    match exact.max().filter(|(sessions, _)| *sessions >= enough) {
        Some((_, usual)) if sessions_without(Some(usual)) < enough => Some(usual),
        _ => (sessions_without(None) >= enough).then_some(widest),
    }
}

/// Takes, again and again, the set of rules that removes the most prompts per rule.
fn greedy_order(mut open: BTreeMap<BTreeSet<&Wording>, u64>) -> Vec<&Wording> {
    let mut order = Vec::new();
    while let Some(next) = best_next(&open) {
        order.push(next);
        for (mut rules, weight) in std::mem::take(&mut open) {
            rules.remove(next);
            if !rules.is_empty() {
                let sum = open.entry(rules).or_default();
                *sum = sum.saturating_add(weight);
            }
        }
    }
    order
}

fn best_next<'a>(open: &BTreeMap<BTreeSet<&'a Wording>, u64>) -> Option<&'a Wording> {
    let mut by_first_rule: BTreeMap<&Wording, Vec<(&BTreeSet<&Wording>, u64)>> = BTreeMap::new();
    for (rules, weight) in open {
        by_first_rule.entry(rules.first()?).or_default().push((rules, *weight));
    }
    let gain = |bundle: &BTreeSet<&Wording>| -> u128 {
        let sets = bundle.iter().filter_map(|rule| by_first_rule.get(rule)).flatten();
        sets.filter(|(rules, _)| rules.is_subset(bundle)).map(|(_, weight)| u128::from(*weight)).sum()
    };
    let scored = open.keys().rev().map(|bundle| (gain(bundle), bundle.len() as u128, bundle));
    // Gains per rule are compared without dividing. Of equals, the smaller set wins.
    let (_, _, bundle) = scored.max_by(|a, b| (a.0 * b.1).cmp(&(b.0 * a.1)).then(b.1.cmp(&a.1)))?;
    bundle.iter().rev().copied().max_by_key(|rule| gain(&BTreeSet::from([*rule])))
}
