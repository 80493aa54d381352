//! OpenTelemetry files: OTLP/JSON, Tempo's and Jaeger's exports, and the records of Gemini CLI's own file.
//!
//! A session spans many lines and files, out of order, and a retry repeats records. So a file's
//! records are gathered before any is read, and ids come from the records alone.

mod logs;
mod spans;

use failstream_model::Micros;
use serde_json::{Map, Value};

use super::Format;
use crate::Error;
use crate::fields::Fields;
use crate::input::Input;
use crate::record::Record;
use crate::recorder::Recorder;

pub const FORMAT: Format = Format::new("otel", recognizes, read);

const ROOTS: [&str; 4] = ["resourceSpans", "batches", "resourceLogs", "resourceMetrics"];
/// Prompts and replies, which can be most of a file, and are never stored.
const BULKY: [&str; 7] = [
    "llm.input_messages",
    "llm.output_messages",
    "llm.tools",
    "gen_ai.prompt",
    "gen_ai.completion",
    "gen_ai.input",
    "gcp.vertex.agent.llm_",
];

/// A span or a log record.
pub struct Signal {
    line: i64,
    started_at: Option<Micros>,
    /// Its own and its resource's, as one object.
    attributes: Value,
    /// The rest of it.
    fields: Value,
}

fn is_jaeger_trace(record: &Record) -> bool {
    record.has("traceID") && record.has("spans")
}

fn is_sdk_record(record: &Record) -> bool {
    record.child("attributes").has("event.name")
}

fn recognizes(record: &Record) -> bool {
    let is_root = |name: &&str| {
        record.has(name) && (*name != "batches" || record.list(name).iter().any(|batch| batch.has("resource")))
    };
    ROOTS.iter().any(is_root)
        || is_sdk_record(record)
        || is_jaeger_trace(record)
        || record.list("data").first().is_some_and(is_jaeger_trace)
}

fn read(input: &mut Input, out: &mut Recorder) -> Result<(), Error> {
    let (mut spans, mut logs) = (Vec::new(), Vec::new());
    input.each_record(out, recognizes, |record, out| {
        for root in ["resourceSpans", "batches"] {
            spans.extend(signals(record, root, &["scopeSpans", "instrumentationLibrarySpans"], "spans"));
        }
        logs.extend(signals(record, "resourceLogs", &["scopeLogs", "instrumentationLibraryLogs"], "logRecords"));
        for trace in record.list("data").iter().chain([record]).filter(|trace| is_jaeger_trace(trace)) {
            spans.extend(trace.list("spans").iter().map(|span| Signal::new(span, &Map::new())));
        }
        logs.extend(is_sdk_record(record).then(|| Signal::new(record, &Map::new())));
        out.tally.unknown_records +=
            u64::from(!recognizes(record) && !record.has("scopeMetrics") && !record.has("_spanContext"));
    })?;
    let sequence = |signal: &Signal| (signal.started_at, signal.attributes["event.sequence"].count());
    spans.sort_by_key(sequence);
    logs.sort_by_key(sequence);
    spans::read(&spans, out)?;
    logs::read(&logs, out)
}

fn signals(request: &Record, root: &str, scope_names: &[&str], list: &str) -> Vec<Signal> {
    let mut found = Vec::new();
    for batch in request.list(root) {
        let resource = attributes(&batch.child("resource").get("attributes"));
        let scopes = scope_names.iter().flat_map(|name| batch.list(name));
        found.extend(scopes.flat_map(|scope| scope.list(list)).map(|record| Signal::new(&record, &resource)));
    }
    found
}

impl Signal {
    fn new(record: &Record, resource: &Map<String, Value>) -> Self {
        let mut fields = record.value();
        let own =
            fields.as_object_mut().and_then(|fields| fields.remove("attributes").or_else(|| fields.remove("tags")));
        let mut all = resource.clone();
        all.extend(attributes(&own.unwrap_or_default()));
        all.retain(|name, _| !BULKY.iter().any(|start| name.starts_with(start)));
        let attributes = Value::from(all);
        let times = ["startTimeUnixNano", "startTime", "timeUnixNano"].map(|name| &fields[name]);
        let later = [&attributes["event.timestamp"], &fields["observedTimeUnixNano"]];
        let started_at = times.into_iter().chain(later).find_map(Value::time);
        Self { line: record.line, started_at, attributes, fields }
    }
}

/// From a list of keys with values, or from an object.
fn attributes(given: &Value) -> Map<String, Value> {
    let listed = given.list().iter().map(|pair| (pair["key"].words(), plain(&pair["value"])));
    given.as_object().cloned().unwrap_or_else(|| listed.collect())
}

fn plain(value: &Value) -> Value {
    match value.as_object().and_then(|typed| typed.iter().next()) {
        Some((kind, inner)) if kind == "arrayValue" => inner["values"].list().iter().map(plain).collect(),
        Some((kind, inner)) if kind == "kvlistValue" => attributes(&inner["values"]).into(),
        Some((_, inner)) => inner.clone(),
        None if value.is_object() => Value::Null,
        None => value.clone(),
    }
}
