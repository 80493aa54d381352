//! The folders in which the agents' clients write, and the logs that a run leaves there.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use failstream_ingest::{Folders, usual_paths};
use walkdir::WalkDir;

use crate::plan::{Filling, Layer, written_at};
use crate::sandbox::real_path;

/// A variable, what stands for it in the home folder, and the folder below that.
const FOLDERS: [(&str, &str, &str); 12] = [
    ("CLAUDE_CONFIG_DIR", ".claude", ""),
    ("CODEX_HOME", ".codex", ""),
    ("GEMINI_CLI_HOME", "", ".gemini"),
    ("XDG_DATA_HOME", ".local/share", "opencode"),
    ("XDG_STATE_HOME", ".local/state", "opencode"),
    ("COPILOT_HOME", ".copilot", ""),
    ("PI_CODING_AGENT_DIR", ".pi/agent", ""),
    ("KIRO_HOME", ".kiro", ""),
    ("VIBE_HOME", ".vibe", ""),
    ("KIMI_CODE_HOME", ".kimi-code", ""),
    ("HOME", "", ".cursor"),
    ("XDG_CACHE_HOME", ".cache", ""),
];

/// How the names of a client's settings, hooks, instructions and credentials start, in lower case.
const SETTINGS: &str = "settings config hooks rules policies plugins extensions skills agents commands prompts claude.md \
    gemini.md mcp trustedfolders auth.json oauth_creds .credentials google_accounts .env";

pub fn layers(folders: &Folders) -> Vec<Layer> {
    let layer = |(variable, usual, below): (&str, &str, &str)| {
        let base = (folders.variable)(variable).or_else(|| Some(folders.home.as_ref()?.join(usual)))?;
        let (folder, is_cache) = (real_path(&base.join(below)), variable == "XDG_CACHE_HOME");
        let is_setting = |name: &PathBuf| {
            let name = name.to_string_lossy().to_lowercase();
            !is_cache && SETTINGS.split(' ').any(|start| name.starts_with(start))
        };
        let names = fs::read_dir(&folder).into_iter().flatten().flatten().map(|it| it.file_name().into());
        // OpenCode keeps all sessions in one database, and only this run's may be tagged as sealed.
        let filling = if folder.is_dir() && below != "opencode" { Filling::WholeIfCheap } else { Filling::Nothing };
        Some(Layer { settings: names.filter(is_setting).collect(), folder, filling })
    };
    FOLDERS.into_iter().filter_map(layer).collect()
}

/// A log that cannot join the real ones without loss is read where it is.
pub fn bring_out_logs(folders: &Folders, scratch: &Path) -> Result<Vec<PathBuf>> {
    let mut logs = Vec::new();
    for Layer { folder, .. } in layers(folders) {
        let written = written_at(scratch, &folder);
        let places = log_places(folders, &folder, &written);
        // Links are the command's work, and lead anywhere.
        for entry in WalkDir::new(&written).follow_root_links(false).into_iter().flatten() {
            let (path, ending) = (entry.path(), entry.path().extension().unwrap_or_default());
            let is_log = entry.file_type().is_file() && places.iter().any(|place| path.starts_with(place));
            if is_log && ending == "db" {
                logs.push(path.to_owned());
            } else if is_log && (ending == "jsonl" || ending == "json") {
                let real = folder.join(path.strip_prefix(&written)?);
                let is_out = add_to(&real, path).with_context(|| format!("cannot write {}", real.display()))?;
                logs.push(if is_out { real } else { path.to_owned() });
            }
        }
    }
    Ok(logs)
}

/// Where ingest would look for logs, if `written` stood in the place of `folder`.
fn log_places(folders: &Folders, folder: &Path, written: &Path) -> Vec<PathBuf> {
    let moved = |base: PathBuf| {
        let depth = folder.strip_prefix(real_path(&base)).ok()?.iter().count();
        written.ancestors().nth(depth).map(Path::to_owned)
    };
    let variable = |name: &str| (folders.variable)(name).and_then(moved);
    let mut places = usual_paths(&Folders { home: folders.home.clone().and_then(moved), variable: &variable }, None);
    // The home folder may reach the client's by a link.
    let linked = usual_paths(folders, None).into_iter().map(|it| real_path(&it));
    places.extend(linked.filter_map(|it| Some(written.join(it.strip_prefix(folder).ok()?))));
    places
}

/// Only ever appends. False if the real log is no start of the new one.
fn add_to(real: &Path, log: &Path) -> io::Result<bool> {
    let (old, new) = (if real.exists() { fs::read(real)? } else { Vec::new() }, fs::read(log)?);
    let Some(rest) = new.strip_prefix(&old[..]) else { return Ok(false) };
    failstream_store::create_private_dir(real.parent().unwrap_or(real)).map_err(io::Error::other)?;
    fs::File::options().create(true).append(true).open(real)?.write_all(rest)?;
    Ok(true)
}
