//! Precision and recall against labels.

use serde::Serialize;

use crate::{Estimate, Group, Share, grouped};

/// A label, and what the classifiers said of the same call or session.
#[derive(Debug)]
pub struct Judged {
    pub category: String,
    pub session_id: String,
    pub is_true: bool,
    pub is_found: bool,
    /// How many cases it stands for.
    pub weight: f64,
}

#[derive(Debug, Serialize)]
pub struct Accuracy {
    pub group: String,
    pub category: String,
    pub precision: Share,
    pub recall: Share,
    pub false_alarms: Share,
}

pub fn of(group: &Group, labels: &[Judged]) -> Vec<Accuracy> {
    let categories = grouped(group.own(labels, |it| &it.session_id), |(_, it)| it.category.clone());
    let accuracy = |(category, rows): (String, Vec<(crate::group::Member, &Judged)>)| {
        let share = |among: fn(&Judged) -> bool, counts: fn(&Judged) -> bool| {
            let rows: Vec<_> = rows.iter().filter(|(_, it)| among(it)).collect();
            let share = Share::of(rows.iter().map(|(member, it)| (member.cluster, u64::from(counts(it)), 1)));
            if rows.iter().all(|(_, it)| it.weight == rows[0].1.weight) {
                return share;
            }
            // One label may stand for thousands of calls, and resampling cannot show what the sample missed.
            let weight = |is_counted: &dyn Fn(&Judged) -> bool| -> f64 {
                rows.iter().filter(|(_, it)| is_counted(it)).map(|(_, it)| it.weight).sum()
            };
            Share { rate: Estimate::point(weight(&counts) / weight(&|_| true)), ..share }
        };
        Accuracy {
            group: group.name.clone(),
            category,
            precision: share(|it| it.is_found, |it| it.is_true),
            recall: share(|it| it.is_true, |it| it.is_found),
            false_alarms: share(|it| !it.is_true, |it| it.is_found),
        }
    };
    categories.into_iter().map(accuracy).collect()
}
