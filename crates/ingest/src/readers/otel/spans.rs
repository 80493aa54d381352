//! Spans in the GenAI and OpenInference conventions. A model's span repeats the history, so only a
//! tool's span is a call.

use std::collections::{HashMap, HashSet};

use failstream_model::{Request, log_rank};
use serde_json::Value;

use super::{Signal, attributes};
use crate::Error;
use crate::fields::{Fields, details};
use crate::readers::session::{Session, cached_within};
use crate::readers::tools::{Answer, Tool};
use crate::recorder::Recorder;

const INPUT_TOKENS: [&str; 3] = ["gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"];
const OUTPUT_TOKENS: [&str; 3] =
    ["gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"];
const CACHED_TOKENS: [&str; 2] = ["gen_ai.usage.cache_read.input_tokens", "llm.token_count.prompt_details.cache_read"];

impl Signal {
    fn trace(&self) -> String {
        self.fields.first(&["traceId", "traceID"]).words()
    }

    fn key(&self) -> String {
        format!("{}:{}", self.trace(), self.fields.first(&["spanId", "spanID"]).words())
    }

    fn parent_key(&self) -> String {
        let parent = self.fields.get("parentSpanId").unwrap_or(&self.fields["references"][0]["spanID"]);
        format!("{}:{}", self.trace(), parent.words())
    }

    fn conversation(&self) -> Option<String> {
        self.attributes.first(&["gen_ai.conversation.id", "session.id"]).scalar()
    }

    fn operation(&self) -> Option<&str> {
        self.attributes.first(&["gen_ai.operation.name", "openinference.span.kind"]).text()
    }

    fn is_tool(&self) -> bool {
        self.attributes["gen_ai.operation.name"] == "execute_tool"
            || self.attributes["openinference.span.kind"] == "TOOL"
    }

    /// An agent's span has the sum of its requests' tokens.
    fn is_request(&self) -> bool {
        match self.operation() {
            Some(operation) => matches!(operation, "chat" | "generate_content" | "text_completion" | "LLM"),
            None => !self.attributes.first(&INPUT_TOKENS).is_null(),
        }
    }
}

pub fn read(spans: &[Signal], out: &mut Recorder) -> Result<(), Error> {
    let conversations: HashMap<_, _> =
        spans.iter().rev().filter_map(|span| Some((span.trace(), span.conversation()?))).collect();
    // A framework's span around a client's span is the same request.
    let wrappers: HashSet<_> = spans.iter().filter(|span| span.is_request()).map(Signal::parent_key).collect();
    for span in spans.iter().filter(|span| span.is_tool() || (span.is_request() && !wrappers.contains(&span.key()))) {
        let id =
            span.conversation().or_else(|| conversations.get(&span.trace()).cloned()).unwrap_or_else(|| span.trace());
        let mut session = Session::new("otel", &id, log_rank::TELEMETRY);
        session.scope = None;
        session.at(out, span.line, span.started_at).details = details([("project", &span.attributes["service.name"])]);
        if span.is_tool() {
            call(&mut session, span, out);
        } else {
            let given = |names: &[&str]| span.attributes.first(names);
            let model = given(&["gen_ai.response.model", "gen_ai.request.model", "llm.model_name"]).scalar();
            let tokens = cached_within(given(&INPUT_TOKENS), given(&CACHED_TOKENS), given(&OUTPUT_TOKENS));
            session.request(out, span.key(), Request { model, ..tokens });
        }
        out.flush_if_full()?;
    }
    Ok(())
}

fn call(session: &mut Session, span: &Signal, out: &mut Recorder) {
    let (fields, given) = (&span.fields, |names: &[&str]| span.attributes.first(names));
    let title = fields.first(&["name", "operationName"]).words();
    let name = given(&["gen_ai.tool.name", "tool.name"]).text().unwrap_or(title.trim_start_matches("execute_tool "));
    // Google's ADK adds a span that stands for a batch of calls, each of which has its own.
    if name == "(merged tools)" {
        return;
    }
    let input = given(&["gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "input.value"]).unquoted();
    session.call(out, span.key(), given(&["gen_ai.tool.call.id", "tool.id"]).scalar(), Tool::named(name, input));

    let code = &fields["status"]["code"];
    let is_error = *code == 2
        || code.text().is_some_and(|code| code.ends_with("ERROR") || code == "2")
        || given(&["otel.status_code"]) == "ERROR"
        || given(&["error"]) == true
        || !given(&["error.type"]).is_null();
    let exception = fields["events"].list().iter().find(|event| event["name"] == "exception");
    let exception = Value::from(attributes(exception.map_or(&Value::Null, |event| &event["attributes"])));
    let result = given(&["gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "output.value"]);
    let messages = [&exception["exception.message"], &fields["status"]["message"], given(&["otel.status_description"])];
    let message = messages.into_iter().find_map(Value::scalar).filter(|_| is_error);
    let error_type =
        Some(given(&["error.type"])).filter(|kind| !kind.is_null()).unwrap_or(&exception["exception.type"]);
    let answer = Answer {
        output: message.or_else(|| (!result.is_null()).then(|| result.words())).or(is_error.then(String::new)),
        is_error: Some(is_error),
        details: details([("error_type", error_type)]),
        ..Answer::default()
    };
    let lasted = span.started_at.zip(fields["duration"].count()).map(|(start, micros)| start + micros);
    session.at(out, span.line, fields["endTimeUnixNano"].time().or(lasted));
    session.result(out, span.key(), answer);
}
