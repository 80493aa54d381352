//! What a transcript's place, `<app>/brain/<id>/.system_generated/logs/`, says about it.

use std::path::{Path, PathBuf};

use url::Url;

use crate::fields::Fields;
use crate::{Folders, beside, sqlite};

const LOGS: &str = ".system_generated/logs";
const TRANSCRIPT: &str = "transcript.jsonl";
/// Bounds the way from a delegate to its session.
const MAX_DEPTH: usize = 16;

pub fn usual_paths(folders: &Folders) -> Vec<PathBuf> {
    let find = |app| folders.find_at_home(&format!(".gemini/{app}/brain/*/{LOGS}/{TRANSCRIPT}"));
    ["antigravity-cli", "antigravity", "antigravity-ide"].map(find).concat()
}

/// The client keeps further copies of the transcript, whole and in pieces, and the outputs of its steps.
pub fn is_companion(path: &Path) -> bool {
    let Some(folder) = path.parent() else { return false };
    (folder.ends_with(".system_generated") && !path.ends_with("logs"))
        || (folder.ends_with(LOGS) && !beside::name(path).starts_with(TRANSCRIPT) && folder.join(TRANSCRIPT).exists())
}

/// Whether a folder is the client's own, where it runs commands that belong to no project.
pub fn is_own_folder(folder: &str) -> bool {
    folder.replace('\\', "/").contains("/.gemini/antigravity")
}

#[derive(Default)]
pub struct Conversation {
    pub id: Option<String>,
    /// The session, if this is a delegate.
    pub parent: Option<String>,
    pub workspace: Option<String>,
}

impl Conversation {
    pub fn of(transcript: &Path) -> Option<Self> {
        let folder = transcript.parent().filter(|folder| folder.ends_with(LOGS))?.ancestors().nth(2)?;
        let id = beside::name(folder).to_owned();
        let index = folder.ancestors().nth(2).map(|app| app.join("conversation_summaries.db"));
        let index = index.filter(|index| index.is_file()).and_then(|index| sqlite::open(&index)?.ok());
        let field = |id: &str, name: &str| {
            let query = format!("SELECT {name} FROM conversation_summaries WHERE conversation_id = ?1");
            index.as_ref()?.query_row(&query, [id], |row| row.get::<_, String>(0)).ok().filter(|text| !text.is_empty())
        };
        let lineage = std::iter::successors(Some(id.clone()), |id| field(id, "parent_conversation_id"));
        let parent = lineage.take(MAX_DEPTH).last().filter(|root| *root != id);
        let workspace = field(&id, "workspace_uris")
            .and_then(|uris| local_path(serde_json::Value::from(uris).unquoted()[0].text()?));
        Some(Self { id: Some(id), parent, workspace })
    }
}

fn local_path(uri: &str) -> Option<String> {
    let path = Url::parse(uri).ok()?.to_file_path().ok()?.to_str()?.to_owned();
    // A Windows path that is read on another system.
    Some(path.strip_prefix('/').filter(|rest| rest.get(1..2) == Some(":")).unwrap_or(&path).to_owned())
}
