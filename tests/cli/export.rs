//! Results that leave the terminal: rows as Parquet, and the report in a browser.

use std::fs::File;

use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use crate::history::one_call;
use crate::scratch::Scratch;

#[test]
fn parquet_keeps_the_types_with_or_without_rows() {
    let scratch = Scratch::with_logs([one_call("s")]);
    for rows in [1, 0] {
        let sql = format!("SELECT session_id, started_at, resolved, reward FROM sessions LIMIT {rows}");
        scratch.write("rows.parquet", scratch.run(&["sql", "--format", "parquet", &sql]).stdout);
        let file = ParquetRecordBatchReaderBuilder::try_new(File::open(scratch.path("rows.parquet")).unwrap()).unwrap();
        let types: Vec<_> = file.schema().fields().iter().map(|it| it.data_type().to_string()).collect();
        assert_eq!(types, ["Utf8", "Timestamp(µs, \"UTC\")", "Boolean", "Float64"]);
        assert_eq!(file.build().unwrap().map(|batch| batch.unwrap().num_rows()).sum::<usize>(), rows);
    }
    assert!(scratch.error(&["findings", "--format", "parquet"]).contains("only `sql`"));
}

/// Elsewhere the system chooses the browser.
#[cfg(target_os = "linux")]
#[test]
fn the_page_is_handed_to_the_browser() {
    let mut scratch = Scratch::with_logs([one_call("s")]);
    scratch.variables.push(("BROWSER", "/bin/sh browser.sh".to_owned()));
    scratch.write("browser.sh", "echo \"$1\" > address.part && mv address.part address");
    scratch.run(&["report", "--open", "--out", "the page"]);
    // The command does not wait for the browser.
    let look = |_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        scratch.read("address")
    };
    let address = (0..600).find_map(look).unwrap();
    assert_eq!(address, format!("file://{}/report.html\n", scratch.path("the%20page").display()));
}
