//! Past calls, as Claude Code's rules see them.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use failstream_policy::claude_code::{Call, Mode, Outline};
use serde_json::{Value, json};

use crate::history::{PastCall, Prompt};
use crate::request::{Input, Request};

struct Reading {
    /// None where there is no room for it.
    call: Option<Box<Call>>,
    outline: Outline,
}

impl Reading {
    /// With the call, if it was just parsed and cannot be kept.
    fn of(request: &Request) -> (&Self, Option<Call>) {
        let mut unkept = None;
        let reading = request.read(|| {
            let call = unkept.insert(parse(&request.input));
            let outline = Outline::of(call, request.input.command());
            Self { call: unkept.take_if(|_| request.has_room).map(Box::new), outline }
        });
        (reading, unkept)
    }
}

pub(super) fn parsed(request: &Request) -> Cow<'_, Call> {
    let (reading, unkept) = Reading::of(request);
    reading.call.as_deref().map_or_else(|| Cow::Owned(unkept.unwrap_or_else(|| parse(&request.input))), Cow::Borrowed)
}

pub(super) fn outline(request: &Request) -> &Outline {
    &Reading::of(request).0.outline
}

fn parse(input: &Input) -> Call {
    let whole = input.json.as_deref().and_then(|json| serde_json::from_str(&input.moved(json)).ok());
    // A long input was cut, but the one field that rules look at is stored whole.
    let mut fields = whole.filter(Value::is_object).unwrap_or_else(|| {
        let (path, subject) = (input.path.as_deref().map(|path| input.moved(path)), input.subject.as_deref());
        json!({ "file_path": path, "path": path, "url": subject, "skill": subject, "subagent_type": subject })
    });
    if let Some(command) = &input.command {
        fields["command"] = input.moved(command).into();
    }
    Call::new(&input.tool, &fields, input.cwd.as_deref().map(|cwd| input.moved(cwd)).as_deref())
}

fn named(name: &str) -> Mode {
    name.parse().unwrap_or_default()
}

pub(super) fn mode(call: &PastCall) -> Mode {
    call.mode.as_deref().map(named).unwrap_or_default()
}

/// Gives a mode to each call that has none in the log: the first that its session recorded. A session that recorded none
/// is not taken to have asked about edits, nor about anything if the settings or most other sessions did not.
pub(super) fn settle_modes(calls: &mut [PastCall], configured: Mode) {
    let mut recorded: HashMap<Arc<str>, Arc<str>> = HashMap::new();
    for (call, mode) in calls.iter().filter_map(|call| Some((call, call.mode.as_ref()?))) {
        recorded.entry(call.session_id.clone()).or_insert_with(|| mode.clone());
    }
    let sessions = calls.iter().map(|call| &call.session_id).collect::<HashSet<_>>().len();
    let is_usual = |mode| 2 * recorded.values().filter(|it| named(it) == mode).count() > sessions;
    let unasked = ["bypassPermissions", "auto"].into_iter().find(|it| named(it) == configured || is_usual(named(it)));
    let (assumed, asking) = (Arc::from(unasked.unwrap_or("acceptEdits")), Arc::from("default"));
    for call in calls {
        // A logged prompt shows that the session did ask.
        let assumed = if call.prompt.is_some_and(|it| it != Prompt::None) { &asking } else { &assumed };
        call.mode.get_or_insert_with(|| recorded.get(&call.session_id).unwrap_or(assumed).clone());
        call.has_reviewer = mode(call) == Mode::Auto;
    }
}
