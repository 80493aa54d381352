//! Any bytes are read as a log, or refused, without a panic.
#![no_main]

use std::sync::LazyLock;

use failstream_ingest::{Exclusions, Ingest, discover};
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = FOLDER.path().join("log.jsonl");
    std::fs::write(&path, bytes).unwrap();
    for source in discover(&[path], &Exclusions::default()).unwrap().sources {
        Ingest::default().run_one(&source, &|_| Ok(())).unwrap();
    }
});
