//! A call as evidence.

use failstream_ratchet::Example;
use jiff::Timestamp;
use maud::{Markup, Render, html};

use super::Page;
use crate::phrases;
use crate::report::CallLine;
use crate::text::one_line;

const QUOTE_LIMIT: usize = 240;

pub struct Call<'a> {
    tool: &'a str,
    target: Option<&'a str>,
    outcome: String,
    message: Option<&'a str>,
    /// When it was made, and where it stands in the logs.
    origin: Option<String>,
    timeline: Markup,
}

impl<'a> Call<'a> {
    pub fn of_finding(call: &'a CallLine, page: &Page) -> Self {
        Self {
            tool: &call.tool,
            target: call.target.as_deref(),
            outcome: phrases::outcome(&call.outcome, call.cause.as_deref()),
            message: call.error.as_deref(),
            origin: None,
            timeline: page.timelines.button(&call.session_id, Some(&call.call_id)),
        }
    }

    pub fn of_proposal(call: &'a Example, page: &Page) -> Self {
        Self {
            tool: &call.tool,
            target: call.target.as_deref(),
            outcome: phrases::outcome(&call.outcome, call.cause.as_deref()),
            message: call.person_said.as_deref().or(call.error.as_deref()),
            origin: Some(origin(call.started_at, call.source_path.as_deref(), call.source_line)),
            timeline: page.timelines.button(&call.session_id, Some(&call.call_id)),
        }
    }
}

impl Render for Call<'_> {
    fn render(&self) -> Markup {
        let quote = |text| one_line(text, QUOTE_LIMIT);
        html! {
            li {
                (self.timeline)
                b { (quote(self.tool)) } " " @if let Some(target) = self.target { code { (quote(target)) } }
                div { i { (quote(&self.outcome)) } @if let Some(message) = self.message { " " (quote(message)) } }
                @if let Some(origin) = &self.origin { div.place { (origin) } }
            }
        }
    }
}

pub fn origin(time: Option<Timestamp>, path: Option<&str>, line: Option<u64>) -> String {
    let place = path.map(|_| one_line(&phrases::place(path, line), QUOTE_LIMIT));
    time.map(phrases::day).into_iter().chain(place).collect::<Vec<_>>().join(" · ")
}
