//! Tests of the files in `queries/`: each alone against its `.test.toml`, and all against the order of the layers.
//!
//! `ONLY=loop_failing,repeats cargo test --workspace --all-features --lib sql_tests` runs the cases of some files.

mod case;
mod keys;
mod layers;

use std::path::PathBuf;
use std::{env, fs};

use failstream_queries::{Catalog, Query};
use failstream_store::Store;
use tempfile::TempDir;

use crate::{Engine, Resources, Scope, empty, stored};

/// An engine on an empty store, whose views give the types of their columns.
fn empty_engine() -> (Engine, TempDir) {
    let folder = TempDir::new().unwrap();
    let snapshot = Store::open_or_create(folder.path()).unwrap().snapshot().unwrap();
    let resources = Resources { memory_bytes: 1 << 30, cluster: None, cache: None };
    (
        Engine::open(snapshot, Catalog::built_in().unwrap(), &Scope::default(), Vec::new(), &[], resources).unwrap(),
        folder,
    )
}

fn test_file(query: &Query) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../queries").join(&query.file).with_extension("test.toml")
}

#[test]
fn a_query_that_is_skipped_as_empty_has_the_columns_that_it_would_have_had() {
    let (engine, _folder) = empty_engine();
    let mut skipped = 0;
    engine.run.runtime.block_on(async {
        for query in engine.views.catalog().all().filter(|it| !it.sql().contains("$1")) {
            let (state, plan) = engine.views.plan(&query.sql()).await.unwrap().into_parts();
            if let Some(schema) = empty::schema_if_empty(&state, &plan).await.unwrap() {
                let planned = state.create_physical_plan(&plan).await.unwrap().schema();
                assert_eq!(schema, stored::nullable(&planned), "{}", query.file);
                skipped += 1;
            }
        }
    });
    assert!(skipped > 100);
}

#[test]
fn every_file_gives_the_rows_that_its_cases_expect() {
    let (engine, _folder) = empty_engine();
    let only = env::var("ONLY").ok();
    let is_chosen = |query: &&Query| {
        only.as_ref().is_none_or(|only| only.split(',').any(|name| query.file.ends_with(&format!("/{name}.sql"))))
    };
    let (mut faults, mut cases) = (Vec::new(), 0);
    for query in engine.views.catalog().all().filter(is_chosen) {
        let path = test_file(query);
        let read = fs::read_to_string(&path)
            .map_err(|_| "it has no test; write one in a `.test.toml` of the same name".into());
        match read.and_then(|text| case::parse(&text)) {
            Err(fault) => faults.push(format!("{}: {fault}", query.file)),
            Ok(own) => {
                cases += own.len();
                let run = |case: case::Case| {
                    Some(format!("{}, \"{}\": {}", query.file, case.name, case.run(&engine, query).err()?))
                };
                faults.extend(own.into_iter().filter_map(run));
            }
        }
    }
    println!("{cases} cases");
    assert!(faults.is_empty() && cases > 0, "{} faults:\n\n{}", faults.len(), faults.join("\n\n"));
}
