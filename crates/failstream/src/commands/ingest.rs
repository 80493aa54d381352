//! `ingest`.

use anyhow::Result;
use failstream_analysis::ingest::{self as pipeline, Ingested, Request};

use crate::app::App;
use crate::cli::IngestArgs;
use crate::terminal;

pub fn run(app: &App, args: &IngestArgs, tags: Vec<(String, String)>) -> Result<()> {
    let ingested = ingest(app, args, tags)?;
    let columns = "files_read files_unchanged files_skipped files_unreadable files_excluded calls_read \
                   damaged_lines unknown_records";
    app.print_object(&ingested, columns, || format!("{}\n", ingested.sentence()))
}

pub fn ingest(app: &App, args: &IngestArgs, tags: Vec<(String, String)>) -> Result<Ingested> {
    let IngestArgs { paths, exclude, exclude_projects, input_format, labels } = args.clone();
    let request = Request { paths, tags, exclude, exclude_projects, input_format, labels, may_find_nothing: false };
    pipeline::ingest(&app.setup, &request, &terminal::progress("Reading logs {wide_bar} {bytes}/{total_bytes}")?)
}
