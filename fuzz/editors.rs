//! A text to add on the first line, and a file below it. An edit made twice is made once, and undoing it restores the bytes.
#![no_main]

use failstream_policy::Decision;
use failstream_policy::edit::{Change, apply};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (added, file) = text.split_once('\n').unwrap_or_default();
    let added = || added.to_owned();
    for change in [
        Change::AddRule { list: Decision::Allow, rule: added() },
        Change::RemoveRule { list: Decision::Allow, rule: added() },
        Change::RemoveRepeats { list: Decision::Allow, rule: added() },
        Change::SetEnv { name: "NAME".into(), value: added() },
        Change::AddStopHook { command: added() },
        Change::SetTools { tools: vec![added()] },
        Change::AppendRule { rule: added() },
        Change::AddLine { line: added(), imports: Vec::new() },
    ] {
        let changes = [change];
        let Ok(edited) = apply(&changes, Some(file)) else { continue };
        let text = edited.text.as_deref();
        assert_eq!(apply(&changes, text).unwrap().text.as_deref(), text, "{changes:?}");
        assert_eq!(edited.receipt.undo(text).unwrap().as_deref(), Some(file), "{changes:?}");
    }
});
