//! OpenCode's sessions: an export, the early tree of JSON files, and the database.
//!
//! All three give a message the same key, so a session that is in several counts once.

pub mod database;
mod message;
pub mod stream;

use std::path::{Path, PathBuf};

use failstream_model::log_rank;
use serde_json::Value;

use super::Format;
use super::session::Session;
use super::tools::{COMMON, Dialect};
use crate::fields::{Fields, details};
use crate::input::Input;
use crate::record::Record;
use crate::recorder::Recorder;
use crate::{Error, Folders, beside};

const AGENT: &str = "opencode";
/// The detail of a session that may not ask the person questions, as `opencode run` starts it.
const NO_QUESTIONS: &str = "denies_questions";
/// Bounds the walk up from a delegate, since parents in a damaged store may form a ring.
const MAX_DEPTH: usize = 16;

pub const FORMAT: Format = Format {
    // A message's file leads to these.
    is_companion: |path| {
        matches!(beside::name(path), "part" | "session" | "session_diff") && path.parent().is_some_and(is_tree)
    },
    depends_on: |path| {
        tree_of(path).zip(path.file_stem()).map(|(tree, id)| parts(tree, id.as_ref())).unwrap_or_default()
    },
    usual_paths: |folders| data_folder(folders).iter().map(|folder| folder.join("storage/message")).collect(),
    dialect: Some(&Dialect { names: &[AGENT], ..COMMON }),
    ..Format::new(AGENT, |record| is_export(record) || is_message(record), read)
};

fn data_folder(folders: &Folders) -> Option<PathBuf> {
    Some(folders.get("XDG_DATA_HOME", ".local/share")?.join(AGENT))
}

fn is_export(record: &Record) -> bool {
    record.has("messages") && record.child("info").string("id").is_some_and(|id| id.starts_with("ses_"))
}

fn is_message(record: &Record) -> bool {
    ["id", "sessionID", "role", "time"].iter().all(|name| record.has(name))
}

fn is_tree(folder: &Path) -> bool {
    folder.join("message").is_dir() && folder.join("part").is_dir()
}

/// The folder above `message/<session>/<message>.json`.
fn tree_of(message: &Path) -> Option<&Path> {
    message.ancestors().nth(2).filter(|folder| folder.ends_with("message"))?.parent()
}

/// An id from a log names one folder, and is never a path.
fn parts(tree: &Path, message_id: &Path) -> Vec<PathBuf> {
    message_id.file_name().map(|id| beside::entries(&tree.join("part").join(id))).unwrap_or_default()
}

/// The first message of the session that this one is in. Ids, and so names, rise with time.
fn first_message(message: &Path) -> Option<Value> {
    let names = message.parent()?.read_dir().ok()?.flatten().map(|entry| entry.file_name());
    let first =
        names.filter(|name| name.to_str().is_some_and(|it| it.ends_with(".json") && !it.starts_with('.'))).min()?;
    Some(beside::json(&message.with_file_name(first)))
}

fn stored_session(tree: &Path, id: &str) -> Value {
    let id = beside::name(Path::new(id));
    let projects = beside::entries(&tree.join("session"));
    let names = [format!("{id}.json"), format!("ses_{id}.json")];
    let files = projects.iter().flat_map(|project| names.iter().map(|name| project.join(name)));
    files.map(|file| beside::json(&file)).find(Value::is_object).unwrap_or_default()
}

/// `find` gives a session's record by its id, as an export's `info`.
fn open_session(id: &str, find: impl Fn(&str) -> Value, out: &mut Recorder) -> Session {
    let info = find(id);
    let parents = std::iter::successors(info["parentID"].scalar(), |parent| find(parent)["parentID"].scalar());
    let mut session = Session::new(AGENT, id, log_rank::NATIVE).within(parents.take(MAX_DEPTH).last());
    session.cwd = info["directory"].scalar();
    session.version = info["version"].scalar();
    let rule = info["permission"].list().iter().find(|rule| rule["permission"] == "question");
    session.at(out, 1, info["time"]["created"].time()).details =
        details([(NO_QUESTIONS, &rule.map(|rule| rule["action"] == "deny").into())]);
    session
}

fn read(input: &mut Input, out: &mut Recorder) -> Result<(), Error> {
    let (input_path, tree) = (input.path, input.path.and_then(tree_of));
    input.each_record(out, FORMAT.recognizes, |record, out| {
        if is_message(record) {
            let info = record.value();
            let find = |id: &str| tree.map(|tree| stored_session(tree, id)).unwrap_or_default();
            let mut session = open_session(&info["sessionID"].words(), find, out);
            let files = tree.map(|tree| parts(tree, info["id"].words().as_ref())).unwrap_or_default();
            let parts: Vec<_> = files.iter().map(|file| beside::json(file)).collect();
            let first = input_path.filter(|_| tree.is_some()).and_then(first_message);
            message::read(&mut session, &mut message::Keys::new(&first), record.line, &info, &parts, out);
        } else if let Some(id) = record.child("info").string("id") {
            let find = |wanted: &str| if wanted == id { record.get("info") } else { Value::Null };
            let mut session = open_session(&id, find, out);
            let messages = record.list("messages");
            let infos: Vec<_> =
                messages.iter().map(|it| if it.has("info") { it.get("info") } else { it.value() }).collect();
            let mut keys = message::Keys::new(&infos);
            for (message, info) in messages.iter().zip(&infos) {
                message::read(&mut session, &mut keys, message.line, info, message.get("parts").list(), out);
            }
        } else {
            out.tally.unknown_records += 1;
        }
    })
}
