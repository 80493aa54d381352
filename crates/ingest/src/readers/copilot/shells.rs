//! Copilot's commands. One that outlasts the wait for it goes on, and takes its exit code from a later record.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use failstream_model::action;
use regex::Regex;
use serde_json::Value;

use crate::fields::Fields;
use crate::readers::journal::Pending;
use crate::readers::session::Session;
use crate::readers::tools::Answer;
use crate::recorder::{Origin, Recorder};

struct Running {
    key: String,
    origin: Origin,
    answer: Answer,
}

/// A thread's commands that are still running, by the id of their shell.
#[derive(Default)]
pub struct Shells(BTreeMap<String, Running>);

impl Shells {
    /// A command that ran is a success to the client. The last line of its text says how it ended, and is
    /// left out, since the id in it would hide a repeat.
    pub fn result(&mut self, session: &Session, call: Pending, mut answer: Answer, out: &mut Recorder) {
        static LAST_LINE: LazyLock<Regex> = LazyLock::new(|| {
            let ending = r"(?:(?:completed|exited) with exit code (?<code>-?[0-9]+)|is still running[^\n]*)";
            Regex::new(&format!(r"(?:^|\n)<(?:[^\n<>]*[iI]d: (?<shell>\S+) |command )?{ending}>\s*$"))
                .expect("a valid pattern")
        });
        let text = answer.output.as_deref().filter(|_| matches!(&*call.action, action::SHELL | action::WAIT));
        let Some((text, last)) = text.and_then(|text| Some((text, LAST_LINE.captures(text)?))) else {
            let has_started = text.is_some_and(|text| text.starts_with("<command started in "));
            let shows_status = call.action != action::SHELL || has_started;
            answer.is_error = answer.is_error.filter(|&is_error| is_error || shows_status);
            return session.result(out, call.key, answer);
        };
        let part = |name| Value::from(last.name(name).map(|part| part.as_str()));
        let (shell, code) = (part("shell"), part("code"));
        let output = text[..text.len() - last[0].len()].to_owned();
        if call.action == action::WAIT {
            self.end(session, &shell, &code, Some(&output), out);
            return session.result(out, call.key, Answer { output: Some(output), ..answer });
        }
        answer = Answer { output: Some(output), exit_code: code.exit_code(), ..answer };
        if answer.exit_code.is_some() {
            return session.result(out, call.key, answer);
        }
        answer.is_error = None;
        answer.details.insert("outlived_wait".to_owned(), "true".to_owned());
        let earlier = self.0.insert(shell.words(), Running { key: call.key, origin: session.origin.clone(), answer });
        earlier.into_iter().for_each(|earlier| earlier.write(session, out));
    }

    pub fn end(&mut self, session: &Session, shell: &Value, code: &Value, output: Option<&str>, out: &mut Recorder) {
        let Some(exit_code) = code.exit_code() else { return };
        let Some(Running { key, answer, .. }) = self.0.remove(&shell.words()) else { return };
        let output = output.map(str::to_owned).or(answer.output);
        session.result(out, key, Answer { exit_code: Some(exit_code), output, ..answer });
    }

    /// Records those that the log never saw end.
    pub fn abandon(&mut self, session: &Session, out: &mut Recorder) {
        std::mem::take(&mut self.0).into_values().for_each(|running| running.write(session, out));
    }
}

impl Running {
    fn write(self, session: &Session, out: &mut Recorder) {
        session.result_at(out, &self.origin, self.key, self.answer);
    }
}
