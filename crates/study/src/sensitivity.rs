//! How the number of findings moves with a threshold.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::Group;
use crate::chance::Firing;

#[derive(Debug, Serialize)]
pub struct Sensitivity {
    pub group: String,
    pub classifier: String,
    pub threshold: String,
    pub lower: Setting,
    pub present: Setting,
    pub higher: Setting,
}

#[derive(Debug, Serialize)]
pub struct Setting {
    pub value: f64,
    pub findings: u64,
}

/// `settings` are the lower, the present and the higher value, each with what fired under it.
pub fn of(group: &Group, classifier: &str, threshold: &str, settings: [(f64, &[Firing]); 3]) -> Sensitivity {
    let [lower, present, higher] = settings.map(|(value, firings)| {
        let own = group.own(firings.iter().filter(|it| it.classifier == classifier), |it| &it.session_id);
        let findings: BTreeSet<_> = own.into_iter().map(|(_, it)| &it.finding_key).collect();
        Setting { value, findings: findings.len() as u64 }
    });
    let (group, classifier, threshold) = (group.name.clone(), classifier.to_owned(), threshold.to_owned());
    Sensitivity { group, classifier, threshold, lower, present, higher }
}
