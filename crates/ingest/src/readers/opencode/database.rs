//! OpenCode's SQLite database. It also holds logins, so only the session tables are ever named.

use std::collections::BTreeMap;
use std::path::Path;

use rusqlite::Connection;
use rusqlite::types::ValueRef;
use serde_json::{Value, json};

use super::{data_folder, message, open_session};
use crate::fields::Fields;
use crate::input::Input;
use crate::readers::Format;
use crate::recorder::Recorder;
use crate::{Error, beside, sqlite};

pub const FORMAT: Format = Format {
    is_log_name: is_database,
    is_companion: |path| {
        ["-wal", "-shm"].iter().any(|end| beside::name(path).strip_suffix(end).is_some_and(is_database))
    },
    // An empty write-ahead log comes and goes with readers.
    depends_on: |path| Vec::from_iter(is_database(beside::name(path)).then(|| sqlite::pending_writes(path)).flatten()),
    usual_paths: |folders| {
        let files = data_folder(folders).map(|folder| beside::entries(&folder)).unwrap_or_default();
        files.into_iter().filter(|file| is_database(beside::name(file))).collect()
    },
    ..Format::new("opencode-db", |line| line.text.starts_with("SQLite format 3\0"), read)
};

fn is_database(name: &str) -> bool {
    name.starts_with("opencode") && name.ends_with(".db")
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Refused(format!("it cannot be read as OpenCode's database: {error}"))
    }
}

fn open(path: Option<&Path>) -> Result<Connection, Error> {
    Ok(path.and_then(sqlite::open).ok_or_else(|| Error::Refused("a database must be named as a file".to_owned()))??)
}

/// Each row as an object. A table that this generation lacks has no rows.
fn select(database: &Connection, table: &str, rest: &str, parameters: &[&str]) -> Result<Vec<Value>, Error> {
    if !database.table_exists(None, table)? {
        return Ok(Vec::new());
    }
    let mut statement = database.prepare(&format!("SELECT * FROM {table} {rest}"))?;
    let names: Vec<String> = statement.column_names().map(str::to_owned).collect();
    let rows = statement.query_map(rusqlite::params_from_iter(parameters), |row| {
        let cell = |(index, name): (usize, &String)| {
            let value = match row.get_ref(index)? {
                ValueRef::Integer(number) => number.into(),
                ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
                _ => Value::Null,
            };
            Ok((name.clone(), value))
        };
        names.iter().enumerate().map(cell).collect::<rusqlite::Result<_>>().map(Value::Object)
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}

/// A row's JSON, with the columns that it leaves out.
fn data(row: &Value) -> Value {
    let mut data = Value::from(crate::jsonl::mend(&row["data"].words())).unquoted();
    if let Some(fields) = data.as_object_mut() {
        for name in ["id", "type"].into_iter().filter(|&name| !row[name].is_null()) {
            fields.entry(name).or_insert(row[name].clone());
        }
        fields.entry("time").or_insert(json!({ "created": row["time_created"] }));
    }
    data
}

fn read(input: &mut Input, out: &mut Recorder) -> Result<(), Error> {
    let database = open(input.path)?;
    let mut sessions = BTreeMap::new();
    for row in [select(&database, "session", "", &[])?, select(&database, "session_v2", "", &[])?].concat() {
        let time = json!({ "created": row["time_created"] });
        let info = json!({
            "parentID": row["parent_id"], "directory": row["directory"], "version": row["version"], "time": time,
            "permission": row["permission"].unquoted(),
        });
        sessions.insert(row["id"].words(), info);
    }
    for id in sessions.keys() {
        let mut session = open_session(id, |id| sessions.get(id).cloned().unwrap_or_default(), out);
        // An upgrade copies a session into the new table, and leaves the old rows as they were.
        let mut messages =
            select(&database, "session_message", "WHERE session_id = ? ORDER BY time_created, id", &[id])?;
        // Sorted here, so that a table without `seq` is no error.
        messages.sort_by_key(|row| row["seq"].as_i64());
        let mut parts: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        if !messages.iter().any(|row| row["type"] == "user" || row["type"] == "assistant") {
            messages = select(&database, "message", "WHERE session_id = ? ORDER BY time_created, id", &[id])?;
            for row in select(&database, "part", "WHERE session_id = ? ORDER BY id", &[id])? {
                parts.entry(row["message_id"].words()).or_default().push(data(&row));
            }
        }
        let infos: Vec<_> = messages.iter().map(data).collect();
        let mut keys = message::Keys::new(&infos);
        for ((row, info), number) in messages.iter().zip(&infos).zip(1..) {
            let parts = parts.remove(&row["id"].words()).unwrap_or_default();
            message::read(&mut session, &mut keys, number, info, &parts, out);
            out.flush_if_full()?;
        }
    }
    Ok(())
}
