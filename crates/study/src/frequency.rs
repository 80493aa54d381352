//! How often each category occurs, out of the cases in which it could have been seen.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::{Group, Share, grouped, rounded};

/// A row of the `study_frequency` view.
#[derive(Debug, Default, Deserialize)]
pub struct Counts {
    pub category: String,
    pub session_id: String,
    pub calls: u64,
    pub case_calls: u64,
    pub steps: u64,
    pub case_steps: u64,
}

#[derive(Debug, Serialize)]
pub struct Frequency {
    pub group: String,
    pub category: String,
    /// None where the cases are events, and not calls.
    pub calls: Option<Share>,
    pub steps: Share,
    pub sessions: Share,
    /// Those with a case.
    pub projects: u64,
    pub top_project: Option<String>,
    /// Of the steps with a case.
    pub top_project_share: Option<f64>,
}

pub fn of(group: &Group, category: &str, counts: &[Counts]) -> Frequency {
    let rows = group.own(counts.iter().filter(|it| it.category == category), |it| &it.session_id);
    let share = |count: fn(&Counts) -> (u64, u64)| {
        Share::of(rows.iter().map(|(member, it)| (member.cluster, count(it).0, count(it).1)))
    };
    let (calls, steps) = (share(|it| (it.case_calls, it.calls)), share(|it| (it.case_steps, it.steps)));
    let with_cases = rows.iter().filter(|(member, it)| it.case_steps > 0 && member.session.project.is_some());
    let projects = grouped(with_cases, |(member, _)| member.session.project.clone());
    let cases = projects.iter().map(|(project, rows)| (project, rows.iter().map(|it| it.1.case_steps).sum::<u64>()));
    let top = cases.min_by_key(|&(_, cases)| Reverse(cases));
    Frequency {
        group: group.name.clone(),
        category: category.to_owned(),
        calls: (calls.part > 0 || steps.part == 0).then_some(calls),
        steps,
        sessions: share(|it| (u64::from(it.case_steps > 0), 1)),
        projects: projects.len() as u64,
        top_project: top.and_then(|(project, _)| project.clone()),
        top_project_share: top.map(|(_, cases)| rounded(cases as f64 / steps.part as f64)),
    }
}
