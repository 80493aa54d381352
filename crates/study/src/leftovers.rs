//! The failed calls by family, and those that no finding explains by message.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::group::Member;
use crate::{Group, grouped};

/// A row of the `study_failures` view.
#[derive(Debug, Deserialize)]
pub struct Failures {
    session_id: String,
    group_id: String,
    family: String,
    message: String,
    calls: u64,
    left_over: u64,
}

#[derive(Debug, Serialize)]
pub struct Family {
    pub group: String,
    pub family: String,
    #[serde(flatten)]
    pub spread: Spread,
    pub left_over: u64,
}

#[derive(Debug, Serialize)]
pub struct Leftover {
    pub group: String,
    pub id: String,
    pub family: String,
    pub message: String,
    #[serde(flatten)]
    pub spread: Spread,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Spread {
    pub projects: u64,
    pub sessions: u64,
    pub calls: u64,
}

impl Spread {
    fn of(rows: &[(Member, &Failures)], calls: fn(&Failures) -> u64) -> Self {
        let projects: BTreeSet<_> = rows.iter().filter_map(|(member, _)| member.session.project.as_ref()).collect();
        let sessions: BTreeSet<_> = rows.iter().map(|(_, it)| &it.session_id).collect();
        let calls = rows.iter().map(|(_, it)| calls(it)).sum();
        Self { projects: projects.len() as u64, sessions: sessions.len() as u64, calls }
    }
}

/// The largest first.
pub fn families(group: &Group, failures: &[Failures]) -> Vec<Family> {
    let rows = grouped(group.own(failures, |it| &it.session_id), |(_, it)| it.family.clone());
    let family = |(family, rows): (String, Vec<(Member, &Failures)>)| Family {
        group: group.name.clone(),
        family,
        spread: Spread::of(&rows, |it| it.calls),
        left_over: rows.iter().map(|(_, it)| it.left_over).sum(),
    };
    let mut families: Vec<_> = rows.into_iter().map(family).collect();
    families.sort_by_key(|it| Reverse(it.spread.calls));
    families
}

/// The most widespread first.
pub fn of(group: &Group, failures: &[Failures]) -> Vec<Leftover> {
    let rows = group.own(failures.iter().filter(|it| it.left_over > 0), |it| &it.session_id);
    let leftover = |(id, rows): (String, Vec<(Member, &Failures)>)| Leftover {
        group: group.name.clone(),
        id,
        family: rows[0].1.family.clone(),
        message: rows[0].1.message.clone(),
        spread: Spread::of(&rows, |it| it.left_over),
    };
    let mut leftovers: Vec<_> = grouped(rows, |(_, it)| it.group_id.clone()).into_iter().map(leftover).collect();
    leftovers.sort_by_key(|it| Reverse(it.spread));
    leftovers
}
