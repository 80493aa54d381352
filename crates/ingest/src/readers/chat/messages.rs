//! The calls and results in one list of chat messages.

use std::sync::LazyLock;

use failstream_model::{Details, event};
use regex::Regex;
use serde_json::Value;

use crate::fields::Fields;
use crate::readers::session::{Session, api_request};
use crate::readers::tools::{Answer, Dialect};
use crate::record::Record;
use crate::recorder::Recorder;

pub struct Message {
    pub line: i64,
    pub value: Value,
}

pub struct Asked {
    pub id: Option<String>,
    name: String,
    input: Value,
    /// Written as text by a model without tool calling; the next user message is its result.
    is_in_text: bool,
}

impl Message {
    pub fn of(record: &Record) -> Self {
        Self { line: record.line, value: record.value() }
    }

    /// The assistant's message in a reply of either API, with the reply's model and usage.
    pub fn reply_in(response: &Record) -> Option<Self> {
        let whole = response.value().unquoted();
        let mut value = whole.pointer("/choices/0/message").unwrap_or(&whole).as_object()?.clone();
        value.extend(["model", "usage"].map(|name| (name.to_owned(), whole[name].clone())));
        (value.get("role")? == "assistant").then_some(Self { line: response.line, value: value.into() })
    }

    /// What two copies of a message share, whatever else each of them notes.
    pub fn says(&self) -> String {
        let calls: Vec<_> = self.calls().into_iter().map(|call| (call.id, call.name, call.input.to_string())).collect();
        let results: Vec<_> = self.results().into_iter().map(|result| result["content"].words()).collect();
        format!("{} {} {calls:?} {results:?}\n", self.value["role"], self.text())
    }

    fn text(&self) -> String {
        let content = &self.value["content"];
        let parts = || content.list().iter().filter_map(|part| part["text"].as_str()).collect();
        content.as_str().map_or_else(parts, str::to_owned)
    }

    pub fn calls(&self) -> Vec<Asked> {
        let message = &self.value;
        if message["role"] != "assistant" {
            return Vec::new();
        }
        let blocks = message["content"].list().iter().filter(|block| block["type"] == "tool_use");
        let listed =
            message["tool_calls"].list().iter().chain(message.get("function_call").filter(|call| call.is_object()));
        let asked = |call: &Value| {
            let function = call.get("function").unwrap_or(call);
            let input = function.first(&["arguments", "input"]).unquoted();
            Asked { id: call["id"].scalar(), name: function["name"].words(), input, is_in_text: false }
        };
        let calls: Vec<_> = listed.chain(blocks).map(asked).collect();
        if calls.is_empty() { call_in_text(&self.text()).into_iter().collect() } else { calls }
    }

    fn results(&self) -> Vec<&Value> {
        if self.value["role"] == "tool" || self.value["role"] == "function" {
            return vec![&self.value];
        }
        self.value["content"].list().iter().filter(|block| block["type"] == "tool_result").collect()
    }
}

/// `<function=name><parameter=key>value</parameter></function>`, of which harnesses run only the first.
fn call_in_text(text: &str) -> Option<Asked> {
    static PARAMETER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s)<parameter=(\w+)>(.*?)</parameter>").expect("a valid pattern"));
    let (name, rest) = text.split_once("<function=")?.1.split_once('>')?;
    let body = rest.split("</function>").next()?;
    let input = PARAMETER.captures_iter(body).map(|found| (found[1].to_owned(), found[2].to_owned())).collect();
    Some(Asked { id: None, name: name.to_owned(), input, is_in_text: true })
}

/// A call that has no result yet.
struct Waiting {
    key: String,
    id: Option<String>,
    action: String,
    is_in_text: bool,
}

pub fn read_messages(
    session: &mut Session,
    messages: &[Message],
    dialect: &Dialect,
    model: Option<&str>,
    out: &mut Recorder,
) {
    let mut waiting: Vec<Waiting> = Vec::new();
    for (place, message) in messages.iter().enumerate() {
        let value = &message.value;
        session.at(out, message.line, value["timestamp"].time());
        let answer = |call: Waiting, text: String, flag: Option<bool>, out: &mut Recorder| {
            let answer = (dialect.answer)(&call.action, text);
            session.result(out, call.key, Answer { is_error: flag.or(answer.is_error), ..answer });
        };
        let results = message.results();
        for result in &results {
            let id = result.first(&["tool_call_id", "tool_use_id", "id"]).scalar();
            // Anthropic's flag is left out of a success.
            let flag =
                result.first(&["is_error", "error"]).flag().or((result["type"] == "tool_result").then_some(false));
            if let Some(call) = take_answered(&mut waiting, id) {
                answer(call, result["content"].words(), flag, out);
            }
        }
        match value["role"].text().unwrap_or_default() {
            "assistant" => {
                let mut request = api_request(value);
                request.model = request.model.or(model.map(str::to_owned));
                session.request(out, place, request);
                waiting.retain(|call| call.id.is_some());
                for (index, Asked { id, name, input, is_in_text }) in message.calls().into_iter().enumerate() {
                    let (key, tool) = (format!("{place}.{index}"), (dialect.tool)(&name, input));
                    waiting.push(Waiting {
                        key: key.clone(),
                        id: id.clone(),
                        action: tool.call.action.clone(),
                        is_in_text,
                    });
                    session.call(out, key, id, tool);
                }
            }
            "user" if results.is_empty() => match waiting.pop_if(|call| call.is_in_text) {
                Some(call) => answer(call, message.text(), None, out),
                None => session.event(out, place, event::PROMPT, Details::new()),
            },
            "user" | "tool" | "function" | "system" | "developer" => {}
            _ => out.tally.unknown_records += 1,
        }
    }
}

/// The nearest earlier message's first unanswered call of that id. Without an id, any call will do.
fn take_answered(waiting: &mut Vec<Waiting>, id: Option<String>) -> Option<Waiting> {
    let fits = |call: &Waiting| id.is_none() || call.id.is_none() || call.id == id;
    let message = |call: &Waiting| call.key.split('.').next().map(str::to_owned);
    let nearest = message(waiting.iter().rfind(|call| fits(call))?);
    let place = waiting.iter().position(|call| fits(call) && message(call) == nearest)?;
    Some(waiting.remove(place))
}
