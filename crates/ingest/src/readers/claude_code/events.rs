//! Events: prompts, compactions, API errors and the like. No prompt's or reply's text is kept.

use failstream_model::{Details, Event, event};

use super::record::{Message, Record};
use super::{details, shared_id};

/// The events of a record. The caller gives them their ids.
pub fn events(record: &Record, is_delegate: bool) -> Vec<Event> {
    if record.kind() == "result" {
        return run_end(record);
    }
    let found = match (record.kind(), record.message.object()) {
        ("user", Some(message)) => user_message(record, message, is_delegate),
        ("assistant", Some(message)) => api_error(record, message),
        ("system", _) => system(record),
        ("attachment", _) => attachment(record),
        _ => None,
    };
    found.into_iter().collect()
}

fn new(kind: &str, details: Details) -> Event {
    Event { kind: kind.to_owned(), details, ..Event::default() }
}

fn user_message(record: &Record, message: &Message, is_delegate: bool) -> Option<Event> {
    let is_interrupt = |text: &str| text.starts_with("[Request interrupted by user");
    if message.texts().any(is_interrupt) {
        return Some(new(event::INTERRUPT, Details::new()));
    }
    if message.blocks().any(|block| block.tool_use_id.text().is_some()) {
        return None;
    }
    // An editor puts its own blocks before what the person typed.
    let text = message.texts().last().unwrap_or_default();
    if record.is_compact_summary.is_true() {
        return Some(new(event::COMPACTION_SUMMARY, Details::new()));
    }
    let mut event = incoming_text(text, is_delegate || record.is_meta.is_true());
    event.details.extend(details([("source", &record.prompt_source)]));
    Some(event)
}

/// The tags that the client wraps its own messages in.
const NOTICE_TAGS: &[&str] = &[
    "bash-input",
    "bash-stdout",
    "bash-stderr",
    "ide_opened_file",
    "ide_selection",
    "local-command-caveat",
    "local-command-stdout",
    "local-command-stderr",
    "system-reminder",
    "teammate-message",
];

fn incoming_text(text: &str, is_injected: bool) -> Event {
    let tag = text.trim_start().strip_prefix('<').and_then(|rest| rest.split([' ', '>']).next());
    match tag {
        Some("task-notification") => {
            let field = |name: &str| {
                let (_, rest) = text.split_once(&format!("<{name}>"))?;
                rest.split('<').next()
            };
            background_end(field("tool-use-id"), field("status"))
        }
        Some(tag) if NOTICE_TAGS.contains(&tag) => new(event::NOTICE, [("tag".to_owned(), tag.to_owned())].into()),
        _ if is_injected => new(event::NOTICE, Details::new()),
        _ => new(event::PROMPT, Details::new()),
    }
}

fn background_end(call_id: Option<&str>, status: Option<&str>) -> Event {
    let status = status.map(|status| ("status".to_owned(), status.to_owned()));
    Event { call_id: call_id.map(shared_id), ..new(event::BACKGROUND_END, status.into_iter().collect()) }
}

fn api_error(record: &Record, message: &Message) -> Option<Event> {
    if !record.is_api_error_message.is_true() && record.error.text().is_none() {
        return None;
    }
    let mut fields = details([("api_error", &record.api_error), ("status", &record.api_error_status)]);
    fields.extend(record.error.string().map(|error| ("error".to_owned(), error)));
    fields.extend(message.texts().next().map(|text| ("message".to_owned(), text.to_owned())));
    Some(new(event::API_ERROR, fields))
}

fn system(record: &Record) -> Option<Event> {
    let compaction = || {
        record.compact_metadata.object().map_or_else(Details::new, |compaction| {
            details([
                ("trigger", &compaction.trigger),
                ("pre_tokens", &compaction.pre_tokens),
                ("post_tokens", &compaction.post_tokens),
                ("duration_ms", &compaction.duration_ms),
            ])
        })
    };
    Some(match record.subtype.text()? {
        "compact_boundary" => new(event::COMPACTION, compaction()),
        "microcompact_boundary" => new(event::PRUNING, compaction()),
        "api_error" | "api_retry" => {
            let status = record.error.object().map_or(&record.api_error_status, |error| &error.status);
            new(event::API_RETRY, details([("status", status), ("attempt", &record.retry_attempt)]))
        }
        "turn_duration" => new(event::TURN_END, details([("duration_ms", &record.duration_ms)])),
        "task_notification" => background_end(record.task_call_id.text(), record.status.text()),
        _ => return None,
    })
}

fn attachment(record: &Record) -> Option<Event> {
    let attachment = record.attachment.object()?;
    Some(match attachment.kind.text()? {
        "hook_blocking_error" => Event {
            call_id: attachment.call_id.text().map(shared_id),
            ..new(event::HOOK_BLOCK, details([("hook_event", &attachment.hook_event)]))
        },
        "queued_command" => incoming_text(attachment.prompt.text().unwrap_or_default(), false),
        "skill_listing" => new(event::SKILL_LISTING, skill_sizes(attachment.content.text()?)),
        "max_turns_reached" => new(event::RUN_END, [("reason".into(), "max_turns".into())].into()),
        _ => return None,
    })
}

/// Each entry is `- name: description`. The descriptions are not kept.
fn skill_sizes(listing: &str) -> Details {
    let is_name = |name: &str| {
        (1..=64).contains(&name.len()) && name.chars().all(|it| it.is_ascii_alphanumeric() || "_-:".contains(it))
    };
    let entries = listing.trim_start_matches("- ").split("\n- ");
    let size = |entry: &str| {
        Some((entry.split_once(": ").filter(|(name, _)| is_name(name))?.0.to_owned(), (entry.len() + 3).to_string()))
    };
    entries.filter_map(size).collect()
}

fn run_end(record: &Record) -> Vec<Event> {
    let end =
        details([("reason", &record.terminal_reason), ("subtype", &record.subtype), ("is_error", &record.is_error)]);
    let models = record.model_usage.object().into_iter().flatten();
    let windows = models.filter_map(|(model, usage)| {
        let tokens = usage.object()?.context_window.scalar()?;
        let fields = [("model".to_owned(), model.clone()), ("tokens".to_owned(), tokens)];
        Some(new(event::CONTEXT_WINDOW, fields.into()))
    });
    [new(event::RUN_END, end)].into_iter().chain(windows).collect()
}
