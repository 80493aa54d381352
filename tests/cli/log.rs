//! Writes Claude Code transcripts.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

pub const PROJECT: &str = "/work/shop";

#[derive(Clone)]
pub struct Log {
    pub session: String,
    pub records: Vec<Value>,
    cwd: String,
    model: String,
    clock: Timestamp,
    context_tokens: u64,
}

/// A tool's result.
#[derive(Clone)]
pub struct Reply {
    text: String,
    is_error: bool,
    seconds: i64,
    fields: Value,
}

pub fn ok(text: &str) -> Reply {
    Reply { text: text.to_owned(), is_error: false, seconds: 1, fields: json!({}) }
}

pub fn error(text: &str) -> Reply {
    Reply { is_error: true, ..ok(text) }
}

pub fn exit(text: &str) -> Reply {
    error(&format!("Exit code 1\n{text}"))
}

pub fn refused() -> Reply {
    error("The user doesn't want to proceed with this tool use. The tool use was rejected.")
}

pub fn not_granted() -> Reply {
    error("This command requires approval")
}

pub fn denied_by_rule() -> Reply {
    error("Permission to use Bash with command x has been denied.")
}

pub fn killed() -> Reply {
    error("Exit code 143\nCommand timed out after 2m 0s").taking(120)
}

/// A success that a person is logged to have approved.
pub fn approved() -> Reply {
    ok("done").with(json!({ "permissionDecision": { "decision": "accept", "source": "user_temporary" } }))
}

/// A success for which no one is logged to have been asked.
pub fn unasked() -> Reply {
    ok("done").with(json!({ "permissionDecision": { "decision": "accept", "source": "config" } }))
}

/// How a headless run logs a match of a local allow rule.
pub fn allowed_by_local_rule() -> Reply {
    let decision = json!({ "decision": "accept", "source": "user_permanent", "reasonType": "rule" });
    ok("done").with(json!({ "permissionDecision": decision }))
}

impl Reply {
    pub fn taking(self, seconds: i64) -> Self {
        Self { seconds, ..self }
    }

    fn with(self, fields: Value) -> Self {
        Self { fields, ..self }
    }
}

/// `count` sessions, an hour apart, named `name-0` and so on.
pub fn sessions(name: &str, count: usize, fill: impl Fn(Log) -> Log) -> Vec<Log> {
    (0..count).map(|index| fill(Log::new(&format!("{name}-{index}")).wait(3600 * index as i64))).collect()
}

impl Log {
    pub fn new(session: &str) -> Self {
        Self {
            session: session.to_owned(),
            records: Vec::new(),
            cwd: PROJECT.to_owned(),
            model: "claude-sonnet-4-5".to_owned(),
            clock: "2026-06-01T09:00:00Z".parse().unwrap(),
            context_tokens: 20_000,
        }
    }

    pub fn cwd(self, cwd: &str) -> Self {
        Self { cwd: cwd.to_owned(), ..self }
    }

    pub fn model(self, model: &str) -> Self {
        Self { model: model.to_owned(), ..self }
    }

    pub fn context(self, context_tokens: u64) -> Self {
        Self { context_tokens, ..self }
    }

    pub fn at(self, clock: Timestamp) -> Self {
        Self { clock, ..self }
    }

    pub fn wait(self, seconds: i64) -> Self {
        Self { clock: self.clock + SignedDuration::from_secs(seconds), ..self }
    }

    pub fn days_later(self, days: i64) -> Self {
        self.wait(days * 86_400)
    }

    pub fn record(mut self, fields: Value) -> Self {
        let mut record = json!({
            "uuid": format!("{}-{}", self.session, self.records.len()), "timestamp": self.clock,
            "sessionId": self.session, "cwd": self.cwd, "version": "2.1.150", "isSidechain": false,
        });
        record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.records.push(record);
        self
    }

    pub fn prompt(self, text: &str) -> Self {
        self.wait(1).record(json!({ "type": "user", "message": { "role": "user", "content": text } }))
    }

    /// A prompt that records the permission mode.
    pub fn mode(self, mode: &str) -> Self {
        self.wait(1)
            .record(json!({ "type": "user", "permissionMode": mode, "message": { "role": "user", "content": "go" } }))
    }

    pub fn compaction(self, trigger: &str) -> Self {
        let metadata = json!({ "trigger": trigger, "preTokens": 167_000 });
        self.wait(1).record(json!({ "type": "system", "subtype": "compact_boundary", "compactMetadata": metadata }))
    }

    /// One model request that makes these calls side by side.
    pub fn step(mut self, calls: &[(&str, Value, Reply)]) -> Self {
        let request = format!("{}_{}", self.session, self.records.len());
        let usage =
            json!({ "input_tokens": 400, "cache_read_input_tokens": self.context_tokens - 400, "output_tokens": 100 });
        self = self.wait(2);
        for (index, (tool, input, _)) in calls.iter().enumerate() {
            let block =
                json!({ "type": "tool_use", "id": format!("toolu_{request}_{index}"), "name": tool, "input": input });
            let message = json!({
                "id": format!("msg_{request}"), "role": "assistant", "model": self.model, "content": [block], "usage": usage,
            });
            self = self.record(json!({ "type": "assistant", "message": message }));
        }
        for (index, (_, _, reply)) in calls.iter().enumerate() {
            let block = json!({
                "type": "tool_result", "tool_use_id": format!("toolu_{request}_{index}"),
                "content": reply.text, "is_error": reply.is_error,
            });
            let mut record = reply.fields.clone();
            record["type"] = "user".into();
            record["message"] = json!({ "role": "user", "content": [block] });
            self = self.wait(reply.seconds).record(record);
        }
        self
    }

    pub fn call(self, tool: &str, input: Value, reply: Reply) -> Self {
        self.step(&[(tool, input, reply)])
    }

    pub fn bash(self, command: &str, reply: Reply) -> Self {
        self.call("Bash", json!({ "command": command }), reply)
    }

    pub fn read(self, file: &str, reply: Reply) -> Self {
        let input = json!({ "file_path": format!("{}/{file}", self.cwd) });
        self.call("Read", input, reply)
    }

    pub fn edit(self, file: &str, new: &str, reply: Reply) -> Self {
        let input = json!({ "file_path": format!("{}/{file}", self.cwd), "old_string": "old", "new_string": new });
        self.call("Edit", input, reply)
    }

    pub fn write(self, file: &str, content: &str) -> Self {
        let input = json!({ "file_path": format!("{}/{file}", self.cwd), "content": content });
        self.call("Write", input, ok(""))
    }

    /// A request with no call, which ends the turn.
    pub fn reply(self) -> Self {
        let message = json!({
            "id": format!("msg_{}_{}", self.session, self.records.len()), "role": "assistant", "model": self.model,
            "content": [{ "type": "text", "text": "Done." }], "usage": { "input_tokens": 400, "output_tokens": 10 },
        });
        self.wait(2).record(json!({ "type": "assistant", "message": message }))
    }

    pub fn delegate(self, kind: &str, work: impl Fn(Self) -> Self) -> Self {
        let started = ok("Launched").with(json!({ "toolUseResult": { "agentId": "a1" } }));
        let log = self.call("Agent", json!({ "subagent_type": kind }), started);
        let first = log.records.len();
        let mut log = work(log);
        for record in &mut log.records[first..] {
            (record["isSidechain"], record["agentId"]) = (true.into(), "a1".into());
        }
        log
    }

    pub fn times(self, count: usize, add: impl Fn(Self, usize) -> Self) -> Self {
        (0..count).fold(self, add)
    }

    /// Steps that change nothing and repeat nothing.
    pub fn browse(self, steps: usize) -> Self {
        self.times(steps, |log, _| {
            let file = format!("src/module_{}.rs", log.records.len());
            log.read(&file, ok(&file))
        })
    }

    pub fn text(&self) -> String {
        self.records.iter().map(|record| format!("{record}\n")).collect()
    }
}
