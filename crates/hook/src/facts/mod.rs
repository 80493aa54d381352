//! What `queries/2_calls` says of a call, as far as the hook needs it, and worked out without SQL.
//!
//! The queries are the definition. `tests/cli/hook/controller.rs` holds this code to them.

mod checks;
mod ending;
mod shell;
mod writes;

use std::cell::OnceCell;

use failstream_ingest::Tool;
use failstream_model::{action, digest};
use serde_json::Value;

pub use checks::TestRun;
pub use ending::{Ending, Outcome};
pub use shell::Part;
pub use writes::Layout;

use crate::Client;

#[derive(Debug)]
pub struct Call {
    /// The client's own. Gemini CLI gives none.
    pub(crate) id: Option<String>,
    pub(crate) row: failstream_model::Call,
    /// Less the command, and the words that are only for people.
    pub(crate) input: Value,
    pub(crate) cwd: String,
    parts: OnceCell<Vec<Part>>,
}

impl Call {
    pub fn new(client: Client, id: Option<String>, tool: &str, mut input: Value, cwd: &str) -> Self {
        // Codex gives its hooks a patch as a command.
        if tool == "apply_patch" && input["command"].is_string() {
            input = input["command"].take();
        }
        let Tool { call: row, input } = (client.dialect().tool)(tool, input);
        Self { id, row, input, cwd: cwd.replace('\\', "/"), parts: OnceCell::new() }
    }

    /// A command as the store has it.
    pub fn stored(client: Client, tool: &str, command: &str) -> Self {
        let mut call = Self::new(client, None, tool, Value::Null, "");
        call.row.command = Some(command.to_owned());
        call
    }

    pub(crate) fn action(&self) -> &str {
        &self.row.action
    }

    pub(crate) fn command(&self) -> &str {
        self.row.command.as_deref().unwrap_or_default()
    }

    pub(crate) fn is_in_background(&self) -> bool {
        self.row.in_background == Some(true)
    }

    pub(crate) fn parts(&self) -> &[Part] {
        self.parts.get_or_init(|| shell::parts(self.command()))
    }

    pub(crate) fn input_hash(&self) -> i64 {
        let mut input = self.input.clone();
        input.sort_all_objects();
        digest(&format!("{}\0{}\0{input}", self.row.tool, self.command()))
    }

    /// A few plain words that name it, and nothing that could hold a secret or an instruction.
    pub(crate) fn label(&self, layout: &Layout) -> String {
        let is_word = |text: &&str| is_word(text);
        let tool = Some(self.row.tool.as_str()).filter(is_word).unwrap_or("a tool");
        let main = self.parts().iter().min_by_key(|it| (it.is_nested, it.is_helper, it.family == "cd"));
        let family = main.map(|it| it.family.as_str()).filter(|it| is_plain(it) && it.split(' ').count() <= 4);
        let file = self.row.paths.first().filter(|_| self.action() != action::SEARCH);
        match (family, file.map(|path| layout.relative(path)).as_deref().filter(is_word)) {
            (Some(family), _) => format!("`{family}`"),
            (_, Some(file)) => format!("{tool} `{file}`"),
            _ => tool.to_owned(),
        }
    }
}

fn is_plain(text: &str) -> bool {
    (1..=80).contains(&text.len()) && text.chars().all(|it| it.is_ascii_alphanumeric() || "_./:@+- ".contains(it))
}

fn is_word(text: &str) -> bool {
    is_plain(text) && !text.contains(' ')
}

/// Any program can name a file, so a name that could read as a sentence is left out.
pub fn quoted_path(path: &str) -> String {
    if is_word(path) { format!("`{path}`") } else { "a file with an unusual name".to_owned() }
}

/// The first few.
pub fn listed_paths(paths: &[String]) -> String {
    const NAMED: usize = 5;
    let named: Vec<_> = paths.iter().take(NAMED).map(|it| quoted_path(it)).collect();
    match paths.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
