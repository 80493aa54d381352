//! The statistics that test the taxonomy and the controller, and that find trends. The counts come from `queries/`.
//!
//! Internal to failstream: the public interface is the command line and its SQL views.

pub mod accuracy;
pub mod chance;
pub mod consequence;
pub mod controller;
pub mod coverage;
pub mod decay;
pub mod frequency;
mod group;
mod interval;
pub mod leftovers;
pub mod modes;
pub mod sensitivity;
mod strata;
pub mod trend;
pub mod verdict;

use std::collections::BTreeMap;

use serde::Serialize;

pub use group::{Cluster, Group, Session};
pub use interval::{Estimate, Share, wilson};

/// The fields of `taxonomy` in JSON. A part that was not asked for is empty.
#[derive(Debug, Default, Serialize)]
pub struct Study {
    pub verdicts: Vec<verdict::Ruling>,
    pub frequency: Vec<frequency::Frequency>,
    pub coverage: Vec<coverage::Coverage>,
    pub families: Vec<leftovers::Family>,
    pub leftovers: Vec<leftovers::Leftover>,
    pub chance: Vec<chance::Chance>,
    pub sensitivity: Vec<sensitivity::Sensitivity>,
    pub consequence: Vec<consequence::Consequence>,
    pub decay: Vec<decay::Decay>,
    pub accuracy: Vec<accuracy::Accuracy>,
}

impl Study {
    /// Leaves out messages and projects. Groups are named before the study is made.
    pub fn anonymize(&mut self) {
        self.frequency.iter_mut().for_each(|it| it.top_project = None);
        self.leftovers.clear();
    }
}

fn grouped<K: Ord, T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> BTreeMap<K, Vec<T>> {
    let mut groups: BTreeMap<K, Vec<T>> = BTreeMap::new();
    for item in items {
        groups.entry(key(&item)).or_default().push(item);
    }
    groups
}

/// Keeps the last digits of a float, which differ between machines, out of the results.
fn rounded(value: f64) -> f64 {
    (value * 1e8).round() / 1e8
}
