//! Reads the calls that rules decide. Each query scans all of them, so small projects share one.

use std::collections::BTreeMap;

use anyhow::Result;
use failstream_engine::Engine;
use failstream_ratchet::{AGENTS_WITH_RULES, PastCallRow};
use serde::Deserialize;

use crate::advisor::Site;

/// A batch of several projects holds at most this fraction of the calls, and at most `MAX_CALLS`.
const SHARES: u64 = 16;
const MAX_CALLS: u64 = 50_000;

/// Gives each site its rows. The sites must be in order, and the rows of any that lie between them are read too.
pub fn for_each(
    engine: &Engine,
    sites: impl Iterator<Item = Site>,
    mut visit: impl FnMut(Site, Vec<PastCallRow>) -> Result<()>,
) -> Result<()> {
    for batch in batches(engine, sites)? {
        let mut rows = read(engine, &batch)?;
        for site in batch {
            let own = rows.remove(&site.project).unwrap_or_default();
            visit(site, own)?;
        }
    }
    Ok(())
}

fn batches(engine: &Engine, sites: impl Iterator<Item = Site>) -> Result<Vec<Vec<Site>>> {
    #[derive(Deserialize)]
    struct Size {
        #[serde(flatten)]
        site: Site,
        calls: u64,
    }
    let sizes: Vec<Size> =
        engine.rows("SELECT agent, project, count(*) AS calls FROM past_calls GROUP BY 1, 2", &[])?;
    let sizes: BTreeMap<Site, u64> = sizes.into_iter().map(|it| (it.site, it.calls)).collect();
    let limit = (sizes.values().sum::<u64>() / SHARES).min(MAX_CALLS);
    Ok(pack(sites.map(|site| (sizes.get(&site).copied().unwrap_or_default(), site)), limit))
}

fn pack(sites: impl Iterator<Item = (u64, Site)>, limit: u64) -> Vec<Vec<Site>> {
    let (mut batches, mut filled) = (Vec::<Vec<Site>>::new(), 0);
    for (calls, site) in sites {
        filled += calls;
        match batches.last_mut() {
            Some(batch) if batch[0].agent == site.agent && filled <= limit => batch.push(site),
            _ => {
                batches.push(vec![site]);
                filled = calls;
            }
        }
    }
    batches
}

/// The rows of one batch, by project.
pub fn read(engine: &Engine, batch: &[Site]) -> Result<BTreeMap<String, Vec<PastCallRow>>> {
    let mut projects: BTreeMap<String, Vec<PastCallRow>> = BTreeMap::new();
    if let (Some(first), Some(last)) = (batch.first(), batch.last())
        && AGENTS_WITH_RULES.contains(&first.agent.as_str())
    {
        let sql =
            "SELECT * FROM past_calls WHERE agent = $1 AND project BETWEEN $2 AND $3 ORDER BY started_at, call_id";
        for row in engine.rows::<PastCallRow>(sql, &[&first.agent, &first.project, &last.project])? {
            projects.entry(row.incident.project.clone()).or_default().push(row);
        }
    }
    Ok(projects)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_has_one_agent_and_passes_the_limit_only_with_one_project() {
        let sites = [(4, "x", "a"), (6, "x", "b"), (1, "x", "c"), (30, "x", "d"), (1, "x", "e"), (1, "y", "f")];
        let batches = pack(sites.into_iter().map(|(calls, agent, project)| (calls, Site::new(agent, project))), 10);
        let names = |batch: &Vec<Site>| batch.iter().map(|site| site.project.as_str()).collect::<String>();
        assert_eq!(batches.iter().map(names).collect::<Vec<_>>(), ["ab", "c", "d", "e", "f"]);
    }
}
