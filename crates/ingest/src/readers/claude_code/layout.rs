//! What a file's place in the client's folder says about it.

use std::path::{Path, PathBuf};

use super::record::Record;
use crate::{beside, jsonl};

/// Tool output that the client saved may quote a transcript, and must not be read as one.
pub fn is_companion(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    matches!(&*name, "tool-results" | "sessions-index.json")
        || name.ends_with(".meta.json")
        || name.ends_with(".jsonl.record")
        || (name.ends_with(".md") && path.parent().is_some_and(|folder| folder.ends_with("memory")))
}

#[derive(Default)]
pub struct Layout {
    path: PathBuf,
    /// The file's name up to its first dot.
    pub stem: String,
    /// From `agent-<id>.jsonl`.
    pub delegate_id: Option<String>,
    pub delegate_type: Option<String>,
    pub parent_call_id: Option<String>,
    /// `<session>` in `<session>/subagents/…`.
    session_dir: Option<PathBuf>,
}

impl Layout {
    pub fn of(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = name.split('.').next().unwrap_or_default();
        let delegate_id = stem.strip_prefix("agent-");
        let meta_path = path.with_file_name(format!("{stem}.meta.json"));
        let meta = delegate_id.map(|_| beside::json(&meta_path)).unwrap_or_default();
        let subagents = path.ancestors().find(|folder| folder.ends_with("subagents"));
        Self {
            path: path.to_owned(),
            stem: stem.to_owned(),
            delegate_id: delegate_id.map(str::to_owned),
            delegate_type: meta["agentType"].as_str().map(str::to_owned),
            parent_call_id: meta["toolUseId"].as_str().map(str::to_owned),
            session_dir: delegate_id.and(subagents).and_then(Path::parent).map(Path::to_owned),
        }
    }

    /// The session that a delegate's folder is named for, if the name has a session id's shape.
    pub fn parent_session(&self) -> Option<&str> {
        let name = self.session_dir.as_ref()?.file_name()?.to_str()?;
        (name.len() == 36 && name.chars().all(|c| c == '-' || c.is_ascii_hexdigit())).then_some(name)
    }

    /// The first working folder in the transcript of the session that started this delegate.
    pub fn parent_cwd(&self, session_id: &str) -> Option<String> {
        let name = Path::new(session_id).file_name()?.to_str()?;
        let neighbour = self.session_dir.as_ref().unwrap_or(&self.path);
        beside::lines(&neighbour.with_file_name(format!("{name}.jsonl")))?.peek(|line| {
            let (records, _) = jsonl::records(line, Record::is_claude_code);
            records.iter().find_map(|record| record.cwd.string())
        })
    }
}
