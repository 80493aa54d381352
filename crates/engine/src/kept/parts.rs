//! The kept tables on disk. A part holds them for some units, and never changes. Its index is written last, so a kill
//! leaves at most files that no index names.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use datafusion::parquet::arrow::arrow_reader::ArrowReaderMetadata;
use failstream_store::{Cache, CachedFile};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Fingerprint;
use crate::Error;
use crate::files::{File, SessionIds};

const INDEX: &str = ".index";
/// Each run adds a small part. Past this many, their units are computed again as one.
const SMALL_PARTS: usize = 8;

/// Sessions whose rows are computed together, and the fingerprint of all that those rows depend on.
#[derive(Debug)]
pub struct Unit<'a> {
    pub fingerprint: Fingerprint,
    pub sessions: Vec<&'a str>,
    pub rows: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    pub units: HashSet<Fingerprint>,
    pub rows: u64,
    /// Made under a filter, so that it is of little use to later runs.
    pub is_filtered: bool,
    pub tables: BTreeMap<String, CachedFile>,
}

/// A part that is in use.
#[derive(Debug)]
pub struct Holding {
    pub part: Part,
    /// Those of its sessions that are current and pass the filters.
    pub sessions: SessionIds,
    pub files: BTreeMap<String, Arc<File>>,
}

impl Part {
    pub fn all(cache: &Cache, prefix: &str) -> Vec<Self> {
        let indexes = cache.names().into_iter().filter(|name| name.starts_with(prefix) && name.ends_with(INDEX));
        indexes.filter_map(|name| cache.read(&name)).collect()
    }

    pub fn save(&self, cache: &Cache) -> Result<(), Error> {
        cache.write(&format!("{}{INDEX}", self.name), self).map_err(Error::in_cache)
    }

    pub fn file_names(&self) -> impl Iterator<Item = String> {
        self.tables.values().map(|file| file.name.clone()).chain([format!("{}{INDEX}", self.name)])
    }

    /// Fails if a file is gone or damaged.
    pub fn open(self, cache: &Cache, units: &[&Unit]) -> Result<Holding, Error> {
        let open = |(table, file): (&String, &CachedFile)| {
            let (path, opened) = cache.open(file).map_err(Error::in_cache)?;
            let footer = ArrowReaderMetadata::load(&opened, Default::default()).map_err(Error::in_cache)?;
            Ok((table.clone(), File::new(&path, file.bytes, footer.schema().clone())?))
        };
        let sessions = Arc::new(units.iter().flat_map(|it| &it.sessions).map(|&id| id.to_owned()).collect());
        Ok(Holding { files: self.tables.par_iter().map(open).collect::<Result<_, Error>>()?, sessions, part: self })
    }
}

/// The parts that serve some of the units, and the units that must be computed. With `may_tidy`, and if there is
/// something to compute anyway, parts that are mostly out of date or too many are given up.
pub fn choose<'a>(
    cache: &Cache,
    mut parts: Vec<Part>,
    units: &'a [Unit],
    batch_rows: u64,
    may_tidy: bool,
) -> (Vec<Holding>, Vec<&'a Unit<'a>>) {
    let useful_rows =
        |part: &Part| units.iter().filter(|it| part.units.contains(&it.fingerprint)).map(|it| it.rows).sum::<u64>();
    if may_tidy && units.iter().any(|unit| !parts.iter().any(|part| part.units.contains(&unit.fingerprint))) {
        parts.retain(|part| useful_rows(part) * 4 > part.rows);
        let is_small = |part: &Part| part.rows * 16 < batch_rows;
        if parts.iter().filter(|part| is_small(part)).count() >= SMALL_PARTS {
            parts.retain(|part| !is_small(part));
        }
    }
    parts.sort_by_cached_key(|part| Reverse(useful_rows(part)));
    let (mut holdings, mut missing) = (Vec::new(), units.iter().collect::<Vec<_>>());
    for part in parts {
        let (held, others): (Vec<_>, Vec<_>) = missing.iter().partition(|it| part.units.contains(&it.fingerprint));
        if let Some(holding) = (!held.is_empty()).then(|| part.open(cache, &held).ok()).flatten() {
            holdings.push(holding);
            missing = others;
        }
    }
    (holdings, missing)
}

/// Neighbours, in batches of about equal size and at most `limit` rows, unless one unit has more.
pub fn batches<'a, 'b>(units: &'a [&'b Unit<'b>], limit: u64) -> impl Iterator<Item = &'a [&'b Unit<'b>]> {
    let total: u64 = units.iter().map(|it| it.rows).sum();
    let share = total.div_ceil(total.div_ceil(limit.max(1)).max(1));
    let mut rest = units;
    std::iter::from_fn(move || {
        let mut rows = 0;
        let fits = |it: &&&Unit| {
            let has_room = rows == 0 || (rows < share && rows + it.rows <= limit);
            rows += it.rows.max(1);
            has_room
        };
        let batch;
        (batch, rest) = rest.split_at(rest.iter().take_while(fits).count());
        (!batch.is_empty()).then_some(batch)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_are_even_and_a_large_unit_stands_alone() {
        let sizes = |rows: &[u64], limit| {
            let units: Vec<_> = rows.iter().map(|&rows| Unit { fingerprint: 0, sessions: Vec::new(), rows }).collect();
            let units: Vec<_> = units.iter().collect();
            batches(&units, limit).map(|batch| batch.iter().map(|it| it.rows).sum()).collect::<Vec<u64>>()
        };
        assert_eq!(sizes(&[10; 12], 100), [60, 60]);
        assert_eq!(sizes(&[10, 500, 10, 10], 100), [10, 500, 20]);
        assert_eq!(sizes(&[], 100), [0; 0]);
    }
}
