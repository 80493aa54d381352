//! Whether a classifier fires more often than it does on the same calls shuffled.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Group, rounded};

/// A row of the `study_firings` view.
#[derive(Debug, Deserialize)]
pub struct Firing {
    pub classifier: String,
    pub finding_key: String,
    pub session_id: String,
}

#[derive(Debug, Serialize)]
pub struct Chance {
    pub group: String,
    /// A classifier, or a category for all of its classifiers together.
    pub classifier: String,
    pub sessions: u64,
    pub shuffles: u64,
    pub shuffled_mean: f64,
    pub shuffled_max: u64,
    /// The share of all orders, the real one among them, that fire in as many sessions or more.
    pub p: f64,
    pub beats_chance: bool,
}

pub fn of(group: &Group, classifier: &str, real: &[Firing], shuffled: &[Vec<Firing>]) -> Chance {
    let is_named = |it: &&Firing| it.classifier == classifier || it.classifier.split('.').next() == Some(classifier);
    let count = |firings: &[Firing]| {
        let own = group.own(firings.iter().filter(is_named), |it| &it.session_id);
        own.into_iter().map(|(_, it)| &it.session_id).collect::<BTreeSet<_>>().len() as u64
    };
    let (sessions, counts) = (count(real), shuffled.iter().map(|it| count(it)).collect::<Vec<_>>());
    let (as_many, orders) = (1 + counts.iter().filter(|&&count| count >= sessions).count(), 1 + counts.len());
    Chance {
        group: group.name.clone(),
        classifier: classifier.to_owned(),
        sessions,
        shuffles: counts.len() as u64,
        shuffled_mean: rounded(counts.iter().sum::<u64>() as f64 / counts.len() as f64),
        shuffled_max: counts.into_iter().max().unwrap_or(0),
        p: rounded(as_many as f64 / orders as f64),
        beats_chance: as_many * 20 <= orders,
    }
}
