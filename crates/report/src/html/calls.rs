//! A call as evidence.

use failstream_ratchet::Example;
use maud::{Markup, html};

use crate::phrases;
use crate::report::CallLine;
use crate::text::one_line;

const QUOTE_LIMIT: usize = 240;

pub fn line(call: &CallLine) -> Markup {
    let outcome = phrases::outcome(&call.outcome, call.cause.as_deref());
    item(
        &call.tool,
        call.target.as_deref(),
        &outcome,
        call.error.as_deref(),
        (call.source_path.as_deref(), call.source_line),
    )
}

pub fn example(call: &Example) -> Markup {
    let outcome = phrases::outcome(&call.outcome, call.cause.as_deref());
    let message = call.person_said.as_deref().or(call.error.as_deref());
    item(&call.tool, call.target.as_deref(), &outcome, message, (call.source_path.as_deref(), call.source_line))
}

fn item(
    tool: &str,
    target: Option<&str>,
    outcome: &str,
    message: Option<&str>,
    (path, line): (Option<&str>, Option<u64>),
) -> Markup {
    let quote = |text| one_line(text, QUOTE_LIMIT);
    html! {
        li {
            b { (quote(tool)) } " " @if let Some(target) = target { code { (quote(target)) } }
            div { i { (quote(outcome)) } @if let Some(message) = message { " " (quote(message)) } }
            @if path.is_some() { div.place { (one_line(&phrases::place(path, line), QUOTE_LIMIT)) } }
        }
    }
}
