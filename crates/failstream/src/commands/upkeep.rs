//! `compact` and `repair`.

use anyhow::Result;
use failstream_ratchet::Ledger;
use failstream_report::text::{counted, printable};
use serde_json::json;

use crate::app::App;

pub fn compact(app: &App) -> Result<()> {
    let done = app.setup.store()?.compact()?;
    app.print_object(&done, "files_merged files_deleted rows_reclaimed", || {
        let (files, rows) = (counted(done.files_merged, "file"), counted(done.rows_reclaimed, "superseded row"));
        format!("Merged {files}, deleted {}, and reclaimed {rows}.\n", done.files_deleted)
    })
}

pub fn repair(app: &App) -> Result<()> {
    let store = app.setup.store()?;
    store.lock_exclusively()?;
    let damaged = [store.repair()?, Ledger::repair(&store)?].concat();
    app.print_object(&json!({ "damaged": damaged }), "damaged", || {
        let lines: String = damaged.iter().map(|path| format!("Set aside {}\n", path.display())).collect();
        let folders = || damaged.iter().filter_map(|path| path.parent());
        let advice = [
            folders()
                .any(|it| !it.ends_with("commits") && !it.ends_with("ledger"))
                .then_some(" The rows of those files are missing until you ingest their logs again."),
            folders()
                .any(|it| it.ends_with("erasures"))
                .then_some(" Then repeat any `forget`, since the record of what was forgotten is lost."),
            folders().any(|it| it.ends_with("ledger")).then_some(
                " A decision may be lost with the ledger's entry: if `undo` no longer knows a change, remove it by hand.",
            ),
        ];
        printable(&format!("{lines}The store opens.{}\n", advice.into_iter().flatten().collect::<String>()))
    })
}
