//! OpenHands' completion logs: a file for each request. Each repeats the history, so a run's
//! messages are read from its last file alone.

use std::path::{Path, PathBuf};

use failstream_model::log_rank;

use super::{AGENT, DIALECT, evaluated_run};
use crate::fields::Fields;
use crate::input::Input;
use crate::readers::Format;
use crate::readers::chat::{Message, read_messages};
use crate::readers::session::{Session, run_id};
use crate::record::Record;
use crate::recorder::Recorder;
use crate::{Error, beside, jsonl};

pub const FORMAT: Format = Format::new("openhands-completions", recognizes, read);

fn recognizes(record: &Record) -> bool {
    ["messages", "response", "kwargs", "timestamp"].iter().all(|name| record.has(name))
}

/// The request's history, and the reply to it.
fn messages(request: &Record) -> Vec<Message> {
    let converted =
        |name: &str| Some(format!("fncall_{name}")).filter(|name| request.has(name)).unwrap_or(name.to_owned());
    let history = request.list(&converted("messages"));
    history.iter().map(Message::of).chain(Message::reply_in(&request.child(&converted("response")))).collect()
}

/// The task, which every request of a run repeats.
fn opening(request: &Record) -> Option<String> {
    let first = request.list("messages").into_iter().find(|message| message.get("role") == "user")?;
    Some(first.get("content").words())
}

/// The files of later requests: `<model>-<time>.json` with the same model, soonest first.
fn later_files(path: &Path) -> Vec<PathBuf> {
    let parts = |file: &Path| {
        let (model, time) = beside::name(file).split_once(".json")?.0.rsplit_once('-')?;
        Some((model.to_owned(), time.split('_').next()?.parse::<f64>().ok()?))
    };
    let (Some((model, time)), Some(folder)) = (parts(path), path.parent()) else { return Vec::new() };
    let timed = beside::entries(folder).into_iter().filter_map(|file| Some((parts(&file)?, file)));
    let mut later: Vec<_> = timed.filter(|((other, when), _)| *other == model && *when > time).collect();
    later.sort_by(|((_, one), _), ((_, other), _)| one.total_cmp(other));
    later.into_iter().map(|(_, file)| file).collect()
}

fn read(input: &mut Input, out: &mut Recorder) -> Result<(), Error> {
    let (path, folder) = (input.path, input.path.and_then(Path::parent));
    input.each_record(out, recognizes, |request, out| {
        let task_text = opening(request);
        let is_same_run = |file: &PathBuf| {
            beside::text(file).is_some_and(|text| opening(&Record::new(1, &jsonl::mend(&text))) == task_text)
        };
        if path.is_some_and(|path| later_files(path).iter().any(is_same_run)) {
            return out.tally.is_fruitful = true;
        }
        // `<evaluation>/llm_completions/<instance>/`
        let evaluation =
            folder.and_then(Path::parent).filter(|parent| parent.ends_with("llm_completions")).and_then(Path::parent);
        let task = evaluation.and(folder).map(beside::name);
        let mut session =
            Session::new(AGENT, &run_id(task, &format_args!("{folder:?} {task_text:?}")), log_rank::PARTIAL);
        let thread = session.at(out, request.line, request.get("timestamp").time());
        thread.task_id = task.map(str::to_owned);
        thread.run_id = evaluation.zip(task).map(|(evaluation, task)| evaluated_run(evaluation, task));
        read_messages(
            &mut session,
            &messages(request),
            &DIALECT,
            request.child("response").string("model").as_deref(),
            out,
        );
    })
}
