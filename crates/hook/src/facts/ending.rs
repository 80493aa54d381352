//! How a call ended, as `outcomes.sql` and the agents' messages in `queries/2_calls/agents` say.

use failstream_ingest::{Answer, Fields, output_hash, text_ends};
use failstream_model::{MARKER, action};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Call;
use crate::Client;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Ok,
    Error,
    Denied,
    Timeout,
    /// It never ran, through no fault of its own. Our own denials end so.
    Cancelled,
    /// It ran, and nothing shows whether it worked.
    NoStatus,
    /// Interrupted, declined, or still running.
    Unknown,
}

#[derive(Debug)]
pub struct Ending {
    pub outcome: Outcome,
    /// The output's first and last kilobyte, without colours.
    pub ends: String,
    pub output_hash: i64,
    /// The process that goes on running.
    pub process: Option<String>,
}

impl Ending {
    /// `exit_code` is given where the text does not hold it.
    pub fn of_payload(client: Client, call: &Call, payload: &Value, exit_code: Option<i32>) -> Self {
        let response = &payload["tool_response"];
        let has_failed = payload["hook_event_name"] == "PostToolUseFailure";
        let text = match client {
            _ if has_failed => payload["error"].words(),
            Client::Gemini => response.first(&["llmContent", "error"]).words(),
            _ if response["stdout"].is_string() => [response["stdout"].words(), response["stderr"].words()].join("\n"),
            _ => response.words(),
        };
        let mut answer = read(client, call, text);
        answer.is_error = match client {
            Client::Codex if !has_failed => None,
            _ => Some(has_failed || !response["error"].is_null() && client == Client::Gemini),
        };
        answer.exit_code = match client {
            Client::ClaudeCode if !has_failed => None,
            _ => exit_code.or(answer.exit_code),
        };
        let ending = Self::of(client, call, answer);
        let went_on_unasked = response["backgroundedByUser"] != true && !call.is_in_background();
        match () {
            () if payload["is_interrupt"] == true => Self { outcome: Outcome::Unknown, ..ending },
            () if !response.first(&["timedOutAfterMs", "backgroundTaskId"]).is_null() && went_on_unasked => {
                Self { outcome: Outcome::Timeout, ..ending }
            }
            () => ending,
        }
    }

    /// From the text that the model is given, where nothing else is known.
    pub fn of_text(client: Client, call: &Call, text: String, is_error: Option<bool>) -> Self {
        Self::of(client, call, Answer { is_error, ..read(client, call, text) })
    }

    pub fn of(client: Client, call: &Call, mut answer: Answer) -> Self {
        let text = answer.output.take().unwrap_or_default();
        let (head, tail) = text_ends(&text);
        let tail = tail.unwrap_or_default();
        let gap = if head.len() + tail.len() < text.len() { "\n" } else { "" };
        let mut ends = [head, tail].join(gap);
        if ends.contains('\x1b') {
            ends = regex!(r"\x1b\[[0-9;]*[A-Za-z]").replace_all(&ends, "").into_owned();
        }
        let process = answer.details.remove("process").filter(|_| answer.exit_code.is_none());
        let is_clients = answer.is_error == Some(true) || (client == Client::Codex && answer.exit_code.is_none());
        let said = is_clients.then(|| by_message(call, &ends)).flatten();
        let outcome = said.or_else(|| is_timeout(call, &answer, &ends).then_some(Outcome::Timeout));
        let outcome = outcome.unwrap_or_else(|| match (answer.exit_code, answer.is_error) {
            (_, None) if call.action() == action::WAIT => Outcome::Ok,
            (None, None) if process.is_some() => Outcome::Unknown,
            (None, None) if [action::NOTE, action::DELEGATE, action::ASK].contains(&call.action()) => Outcome::Ok,
            (None, None) => Outcome::NoStatus,
            (None | Some(0), None | Some(false)) => Outcome::Ok,
            (None | Some(1), _) if found_nothing(call, &ends, answer.exit_code) => Outcome::Ok,
            _ if client == Client::Codex
                && regex!(r"(?i)[:(] ?(operation not permitted|read-only file system)").is_match(&ends) =>
            {
                Outcome::Denied
            }
            _ => Outcome::Error,
        });
        Self { outcome, output_hash: output_hash(&text), ends, process }
    }

    /// A pipe can hide a command's failure.
    pub fn is_plain_success(&self, call: &Call) -> bool {
        self.outcome == Outcome::Ok && call.parts().iter().all(|part| part.status_shows)
    }
}

fn read(client: Client, call: &Call, text: String) -> Answer {
    (client.dialect().answer)(call.action(), text)
}

/// The client's messages start the text. The same words further in are a command's own output.
fn by_message(call: &Call, text: &str) -> Option<Outcome> {
    let text =
        ["<tool_use_error>", "Error: ", "Script error:\n"].into_iter().fold(text.trim_start(), str::trim_start_matches);
    let before_ours = text.split_once(MARKER).map(|(before, _)| before);
    let is_ours = before_ours.is_some_and(|it| it.is_empty() || (it.ends_with(": ") && !it.contains('\n')));
    let refused = regex!(
        r"^(?:The user doesn't want to proceed|Permission (for this (tool use|action) was denied|to (use|read|edit) )",
        r"|PreToolUse:\S+ hook |Hook PreToolUse:\S+ denied|\w+ operation blocked by hook|Auto mode is unavailable",
        r"|\S+ is temporarily unavailable, so auto mode|Claude requested permissions to |This command requires approval",
        r"|A nested command in this command|This Bash command contains multiple operations|Blocked: sleep ",
        r"|[\w ]+ (in|to) '[^\n]*' (was blocked\. For security|needs approval\.)|File is in a directory that is denied by",
        r"|Agent type '[^']*' has been denied|This (background session hasn't isolated|session is now isolated in)",
        r#"|(\w+ failed[^\n]*?(Rejected\(\\?"|: ))?(((exec command|patch) )?rejected( by user|: )|(Command|Tool call) blocked by PreToolUse hook"#,
        r"|This action was rejected due|approval (request failed|required by policy|policy is )|`[^\n]*` rejected: |Sandbox\(?Denied))",
    );
    let stopped = regex!(
        r"^(?:(Exit code \d+\n)?\[Request interrupted by user|The user doesn't want to take this action|(Wall time: \S+ seconds\n)?aborted)"
    );
    match () {
        () if is_ours || text.starts_with("Sibling tool call errored") || text.starts_with("Cancelled: parallel ") => {
            Some(Outcome::Cancelled)
        }
        () if stopped.is_match(text) => Some(Outcome::Unknown),
        () if refused.is_match(text) => Some(if call.action() == action::ASK { Outcome::Unknown } else { Outcome::Denied }),
        () => regex!(r"^(?:(apply_patch )?verification failed|failed in sandbox|failed to parse function arguments|unsupported (custom tool )?call|[\w/]+( \w+)? failed( for `|: ))")
            .is_match(text)
            .then_some(Outcome::Error),
    }
}

fn is_timeout(call: &Call, answer: &Answer, text: &str) -> bool {
    if answer.is_error == Some(true) || answer.exit_code == Some(124) {
        let killed = regex!(r"^(?:(Exit code \d+\n)?[Cc]ommand timed out after \d|Ripgrep search timed out after)");
        return killed.is_match(text);
    }
    let starts =
        ["Command did not complete within its ", "Command was automatically cancelled because it exceeded the timeout"];
    call.action() == action::SHELL
        && !call.is_in_background()
        && (starts.iter().any(|start| text.starts_with(start))
            || text.contains("_metadata>") && text.contains("tool terminated command after exceeding timeout"))
}

/// A search that found nothing has not failed.
fn found_nothing(call: &Call, text: &str, exit_code: Option<i32>) -> bool {
    let parts = call.parts();
    let fails_silently =
        |family: &str| ["false", "diff", "test", "[", "git diff"].iter().any(|it| family.starts_with(it));
    let is_the_searchs = parts.iter().any(|it| it.status_shows && it.is_search())
        && parts
            .iter()
            .all(|it| it.is_search() || !it.status_shows || (it.is_read_only() && !fails_silently(&it.family)));
    let is_alone =
        parts.iter().filter(|it| it.family != "cd").count() == 1 && parts.iter().all(|it| it.family != "which");
    let complaint = regex!(
        r"^(?:(\S*/)?(\(eval\)|[a-z]*sh|[efz]?grep|rg|ag|ack|find|cat|cd|ls|sed|awk|jq|head|tail|sort|wc|fatal|error|[Uu]sage)(\.exe)? ?:)"
    );
    let complains = || {
        let lower = text.to_lowercase();
        text.lines().any(|line| complaint.is_match(line))
            || ["no such file", "permission denied", "command not found"].iter().any(|it| lower.contains(it))
    };
    is_the_searchs
        && (regex!(r"^(Exit code 1|Error)?\s*(\(no output\)|((\S+:)?0\s*)*)$").is_match(text)
            || (exit_code == Some(1)
                && !is_alone
                && parts.iter().all(|it| it.is_read_only() || it.is_search())
                && !complains()))
}
