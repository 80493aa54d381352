//! The output of `opencode run --format json`: the main session's parts, as each one ends.

use failstream_model::log_rank;
use serde_json::json;

use super::{AGENT, NO_QUESTIONS, message};
use crate::Error;
use crate::fields::{Fields, detail};
use crate::input::Input;
use crate::readers::Format;
use crate::readers::session::Session;
use crate::record::Record;
use crate::recorder::Recorder;

pub const FORMAT: Format = Format::new("opencode-run", recognizes, read);

fn recognizes(record: &Record) -> bool {
    record.has("sessionID") && record.has("timestamp") && (record.has("part") || record.has("error"))
}

fn read(input: &mut Input, out: &mut Recorder) -> Result<(), Error> {
    input.each_record(out, recognizes, |record, out| {
        let line = record.value();
        let Some(id) = line["sessionID"].text() else { return out.tally.unknown_records += 1 };
        let mut session = Session::new(AGENT, id, log_rank::PARTIAL);
        session.at(out, record.line, line["timestamp"].time()).details = detail(NO_QUESTIONS, "true");
        let part = &line["part"];
        let info = json!({
            "id": part["messageID"], "role": "assistant", "time": { "created": line["timestamp"] },
            "tokens": part["tokens"], "finish": part["reason"], "error": line["error"],
        });
        let parts = if part.is_null() { &[] } else { std::slice::from_ref(part) };
        message::read(&mut session, &mut message::Keys::default(), record.line, &info, parts, out);
    })
}
