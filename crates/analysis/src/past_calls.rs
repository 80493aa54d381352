//! Reads the calls that rules decide, a few projects at a time, so that they need not all be in memory.

use std::collections::BTreeMap;

use anyhow::Result;
use failstream_engine::{Engine, Projects};
use failstream_ratchet::{History, PastCallRow, agent};

use crate::site::Site;

/// Of stored rows in a batch of several projects. Each batch costs a few queries.
const MAX_ROWS: u64 = 60_000;

/// Some sites of one agent.
pub struct Batch<'a> {
    /// It may know of no other project.
    pub engine: Engine,
    pub sites: &'a [Site],
}

/// The sites must be in order.
pub fn batches<'a>(
    engine: &'a Engine,
    projects: &'a Projects,
    sites: &'a [Site],
) -> impl Iterator<Item = Result<Batch<'a>>> {
    let state = |site: &Site| projects.get(&Some(site.project.clone()).filter(|it| !it.is_empty()));
    let rows = move |site: &Site| state(site).map_or(0, |it| it.rows);
    let mut batches: Vec<_> = pack(sites, rows, MAX_ROWS).collect();
    // The largest project goes first, so that it is not left for one thread at the end.
    batches.sort_by_key(|sites| std::cmp::Reverse(sites.iter().map(rows).max()));
    batches.into_iter().map(move |sites| {
        let sessions = sites.iter().filter_map(state).flat_map(|it| it.sessions.iter().cloned());
        Ok(Batch { engine: engine.about(sessions)?, sites })
    })
}

fn pack(mut sites: &[Site], rows: impl Fn(&Site) -> u64, limit: u64) -> impl Iterator<Item = &[Site]> {
    std::iter::from_fn(move || {
        let (first, mut filled) = (sites.first()?, 0);
        let fits = |site: &&Site| {
            filled += rows(site);
            site.agent == first.agent && filled <= limit
        };
        sites.split_off(..sites.iter().take_while(fits).count().max(1))
    })
}

impl Batch<'_> {
    /// The agent, the first project and the last: `$1` to `$3` of a query. Other projects may lie between.
    pub fn parameters(&self) -> [&str; 3] {
        let (first, last) = (&self.sites[0], &self.sites[self.sites.len() - 1]);
        [&first.agent, &first.project, &last.project]
    }

    /// By project. With `tool`, only the calls of that tool.
    pub fn calls(&self, tool: Option<&str>) -> Result<BTreeMap<String, History>> {
        let mut projects: BTreeMap<_, _> =
            self.sites.iter().map(|it| (it.project.clone(), History::default())).collect();
        if agent(&self.sites[0].agent).capabilities().has_rules {
            let sql = "SELECT * FROM past_calls WHERE agent = $1 AND project BETWEEN $2 AND $3";
            self.engine.for_each(sql, &self.parameters(), |rows: Vec<PastCallRow>| {
                for row in rows.into_iter().filter(|row| tool.is_none_or(|it| row.tool.eq_ignore_ascii_case(it.trim())))
                {
                    if let Some(history) = projects.get_mut(&row.project) {
                        history.add(row);
                    }
                }
            })?;
        }
        Ok(projects)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_has_one_agent_and_passes_the_limit_only_with_one_project() {
        let sites =
            [("x", "4"), ("x", "6"), ("x", "1"), ("x", "30"), ("x", "2"), ("y", "3")].map(|(a, p)| Site::new(a, p));
        let names = |batch: &[Site]| batch.iter().map(|site| site.project.as_str()).collect::<Vec<_>>().join("+");
        let batches: Vec<_> = pack(&sites, |site| site.project.parse().unwrap(), 10).map(names).collect();
        assert_eq!(batches, ["4+6", "1", "30", "2", "3"]);
    }
}
