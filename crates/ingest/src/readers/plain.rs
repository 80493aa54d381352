//! Plain tool-call logs, as JSONL or CSV: one call and its result in each row. `docs/formats.md` has the columns.

use std::collections::HashMap;

use failstream_model::{Micros, action, digest, log_rank};
use serde_json::Value;

use super::Format;
use super::session::Session;
use super::tools::{Answer, Tool, agent_name};
use crate::fields::{Fields, detail, details};
use crate::input::Input;
use crate::jsonl::DamageKind;
use crate::record::Record;
use crate::recorder::Recorder;
use crate::time::{self, DateOrder};
use crate::{Error, sheet};

pub const JSON_FORMAT: Format = Format::new("plain-jsonl", is_row, read_json);
pub const CSV_FORMAT: Format = Format::new(
    "plain-csv",
    |line| !line.text.starts_with(['{', '[']) && sheet::header(line.text, is_header).is_some(),
    read_csv,
);

const SESSION: [&str; 2] = ["sessionid", "session"];
const TOOL: [&str; 2] = ["tool", "toolname"];
const TIME: [&str; 4] = ["timestamp", "startedat", "time", "date"];

/// Each outcome, and the other words for it.
const OUTCOMES: [&str; 8] = [
    "ok success succeeded completed",
    "error failed failure",
    "denied rejected refused blocked",
    "declined",
    "timeout timedout",
    "interrupted",
    "cancelled canceled",
    "unknown",
];

fn is_header(names: &[String]) -> bool {
    [SESSION, TOOL].iter().all(|wanted| names.iter().any(|name| wanted.contains(&name.as_str())))
}

fn is_row(record: &Record) -> bool {
    let names = record.names().map(sheet::column_name).collect::<Vec<_>>();
    is_header(&names) && sheet::as_cells(record.value()).first(&TOOL).is_string()
}

fn read_json(input: &mut Input, out: &mut Recorder) -> Result<(), Error> {
    let mut rows = Rows::default();
    input.each_record(out, is_row, |record, out| rows.read(record.line, &sheet::as_cells(record.value()), out))
}

fn read_csv(input: &mut Input, out: &mut Recorder) -> Result<(), Error> {
    let Some((first_line, text)) = input.lines.join_from(0) else { return Ok(()) };
    let table = sheet::rows(&text, first_line, is_header)
        .ok_or_else(|| Error::Refused("it has no header with the columns `session_id` and `tool`".to_owned()))?;
    let mut rows = Rows { order: date_order(&table)?, ..Rows::default() };
    for row in table {
        if row.is_too_long {
            out.damage(row.line, DamageKind::Row("skipped: it has more cells than the header; is a quote missing?"));
        } else {
            rows.may_group_by_points = row.may_group_by_points;
            rows.read(row.line, &row.cells, out);
        }
        out.flush_if_full()?;
    }
    Ok(())
}

fn time_text(cells: &Value) -> Option<String> {
    let apart = cells["date"].scalar().zip(cells["time"].scalar());
    apart.map(|(date, time)| format!("{date} {time}")).or_else(|| cells.first(&TIME).scalar())
}

/// The order that some date of the table proves, if any date needs one.
fn date_order(table: &[sheet::Row]) -> Result<Option<DateOrder>, Error> {
    let (mut proven, mut doubtful) = (Vec::new(), None);
    for (line, text) in table.iter().filter_map(|row| Some((row.line, time_text(&row.cells)?))) {
        match [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| time::parse_as(&text, order)) {
            [Some(_), None] => proven.push(DateOrder::DayFirst),
            [None, Some(_)] => proven.push(DateOrder::MonthFirst),
            [Some(one), Some(other)] if one != other => doubtful = doubtful.or(Some((line, text))),
            _ => {}
        }
    }
    proven.dedup();
    match (&proven[..], doubtful) {
        ([order], _) => Ok(Some(*order)),
        (_, None) => Ok(None),
        (_, Some((line, text))) => Err(Error::Refused(format!(
            "the date `{text}` on line {line} is ambiguous: the day or the month may come first; write dates as 2026-01-31"
        ))),
    }
}

#[derive(Default)]
struct Rows {
    order: Option<DateOrder>,
    may_group_by_points: bool,
    /// How often each row was seen, since a call may be repeated within one tick of the clock.
    repeats: HashMap<i64, u32>,
}

impl Rows {
    fn read(&mut self, line: i64, cells: &Value, out: &mut Recorder) {
        let (Some(session_id), Some(name)) = (cells.first(&SESSION).scalar(), cells.first(&TOOL).scalar()) else {
            return out.damage(line, DamageKind::Row("skipped: it has no session_id or no tool"));
        };
        let agent = cells["agent"].text().and_then(agent_name).unwrap_or_else(|| "plain".to_owned());
        let mut session = Session::new(&agent, &session_id, log_rank::PARTIAL);
        session.cwd = cells.first(&["project", "cwd"]).scalar();
        let time = self.time(line, cells, out);
        session.at(out, line, time);
        session.request_id = cells["step"].scalar().map(|step| session.id(format_args!("step-{step}")));

        let mut input = cells.first(&["input", "arguments", "args"]).unquoted();
        input.sort_all_objects();
        let native_id = cells["callid"].scalar();
        let row = digest(&format!("{session_id} {native_id:?} {time:?} {name} {} {input}", cells["command"]));
        let repeats = self.repeats.entry(row).and_modify(|count| *count += 1).or_default();
        let key = format!("{row:x}-{repeats}");
        let mut tool = match cells["command"].text() {
            Some(command) => Tool { input, ..Tool::shell(&name, command) },
            None => Tool::named(&name, input),
        };
        if let Some(path) = cells["path"].scalar().filter(|_| tool.call.action != action::SHELL) {
            tool.input = serde_json::json!({ "path": path, "input": tool.input });
            tool.call.paths = vec![path];
        }
        session.call(out, &key, native_id, tool);
        let answer = Answer { duration_ms: self.duration(line, cells, out), ..answer(line, cells, out) };
        session.untimed_result(out, key, answer);
    }

    fn duration(&self, line: i64, cells: &Value, out: &mut Recorder) -> Option<i64> {
        let text = cells["durationms"].scalar()?;
        let number = sheet::grouped_number(text.trim_end_matches("ms").trim(), self.may_group_by_points);
        let duration = Value::from(number).count();
        if duration.is_none() {
            out.damage(
                line,
                DamageKind::Row("read without its duration_ms, which is ambiguous or no number; write 1500"),
            );
        }
        duration
    }

    fn time(&self, line: i64, cells: &Value, out: &mut Recorder) -> Option<Micros> {
        let text = time_text(cells)?;
        let time = self.order.map_or_else(|| time::parse(&text), |order| time::parse_as(&text, order));
        if time.is_none() {
            out.damage(
                line,
                DamageKind::Row("read without its time, which is ambiguous or no time; write 2026-01-31T09:30:00Z"),
            );
        }
        time
    }
}

fn answer(line: i64, cells: &Value, out: &mut Recorder) -> Answer {
    let word = cells.first(&["outcome", "status"]).scalar().map(|word| sheet::column_name(&word));
    let words =
        word.as_ref().and_then(|word| OUTCOMES.iter().find(|words| words.split(' ').any(|known| known == word)));
    let outcome = words.and_then(|words| words.split(' ').next());
    if word.is_some() && outcome.is_none() {
        out.damage(
            line,
            DamageKind::Row("read without its outcome, which is none of ok, error, denied, timeout and the like"),
        );
    }
    let mut fields =
        details([("cause", &cells["cause"].text().map(|cause| cause.to_lowercase().replace([' ', '-'], "_")).into())]);
    fields.extend(word.map(|_| detail("outcome", outcome.unwrap_or("unknown"))).unwrap_or_default());
    let exit_code = cells["exitcode"].exit_code();
    let is_error = cells["iserror"].flag().or(cells["error"].text().map(|_| true));
    let has_failed = matches!(outcome, Some("error" | "timeout"))
        || is_error == Some(true)
        || exit_code.is_some_and(|code| code != 0);
    let text = Some(cells.first(&["error", "output", "result"])).filter(|text| !text.is_null());
    Answer {
        output: text.map(|text| text.words().trim().to_owned()).or(has_failed.then(String::new)),
        is_error,
        exit_code,
        details: fields,
        ..Answer::default()
    }
}
