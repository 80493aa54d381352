//! Which instruction files the client loads, and which one a new line belongs in.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::Locations;
use crate::Scope;
use crate::edit::{Change, read_file};
use crate::instructions::{LoadedFile, estimate_tokens};

/// Any one of these turns [`FALLBACK_FILES`] off.
const CLAUDE_FILES: [&str; 3] = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
const FALLBACK_FILES: [&str; 2] = ["AGENTS.md", ".claude/AGENTS.md"];

const MAX_IMPORT_DEPTH: usize = 5;
const MAX_RULE_FOLDER_DEPTH: usize = 5;

/// A Markdown file that instructions can be added to. It need not exist yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InstructionFile {
    /// Where it is.
    pub path: PathBuf,
    /// The `AGENTS.md` files that creating it would hide, relative to it.
    imports: Vec<String>,
}

impl InstructionFile {
    /// A file of another agent, which has no imports.
    pub fn plain(path: PathBuf) -> Self {
        Self { path, imports: Vec::new() }
    }

    /// A file that the person named.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let absolute = std::path::absolute(&path).unwrap_or_else(|_| path.clone());
        let name = CLAUDE_FILES.into_iter().rev().find(|name| absolute.ends_with(name));
        let depth = name.map_or(0, |name| name.matches('/').count());
        let folder = name.and_then(|_| absolute.ancestors().nth(depth + 1)).filter(|folder| uses_fallback(folder));
        let levels = folder.into_iter().flat_map(Path::ancestors).enumerate();
        let hidden = levels.flat_map(|(up, folder)| FALLBACK_FILES.map(|name| (up, folder, name)));
        let imports = hidden.filter(|(_, folder, name)| folder.join(name).is_file());
        Self { path, imports: imports.map(|(up, _, name)| format!("{}{name}", "../".repeat(up + depth))).collect() }
    }

    /// The change that adds `line`. If it creates a file that would hide an `AGENTS.md`, it imports that too.
    pub fn add_line(&self, line: impl Into<String>) -> Change {
        Change::AddLine { line: line.into(), imports: self.imports.clone() }
    }
}

impl Locations {
    /// Where the instructions of the local, project or user scope go. A project that has only an
    /// `AGENTS.md` gets them there.
    pub fn instruction_file(&self, scope: Scope) -> Option<InstructionFile> {
        let path = match scope {
            Scope::User => return Some(InstructionFile::plain(self.user_dir()?.join("CLAUDE.md"))),
            Scope::Local => self.project.join("CLAUDE.local.md"),
            Scope::Project => {
                let names = if uses_fallback(&self.project) { &FALLBACK_FILES[..] } else { &CLAUDE_FILES[..2] };
                existing(&self.project, names).next().unwrap_or_else(|| self.project.join("CLAUDE.md"))
            }
            Scope::Managed | Scope::CommandLine => return None,
        };
        Some(InstructionFile::at(path))
    }

    /// The instruction files that are loaded at the start of every session, imports included.
    pub fn always_loaded(&self) -> Vec<LoadedFile> {
        let mut paths = Vec::new();
        paths.extend(self.managed_dir.iter().map(|folder| folder.join("CLAUDE.md")));
        if let Some(folder) = self.user_dir() {
            paths.push(folder.join("CLAUDE.md"));
            unconditional_rules(&folder.join("rules"), 0, &mut paths);
        }
        if self.project.is_dir() {
            let names = if uses_fallback(&self.project) { &FALLBACK_FILES[..] } else { &CLAUDE_FILES[..] };
            paths.extend(self.project.ancestors().flat_map(|folder| existing(folder, names)));
            unconditional_rules(&self.project.join(".claude/rules"), 0, &mut paths);
        }
        let mut loader = Loader { home: self.home.as_deref(), seen: BTreeSet::new(), files: Vec::new() };
        paths.into_iter().for_each(|path| loader.load(path, 0));
        loader.files
    }
}

fn existing<'a>(folder: &'a Path, names: &'a [&str]) -> impl Iterator<Item = PathBuf> + 'a {
    names.iter().map(|name| folder.join(name)).filter(|path| path.is_file())
}

/// Above the project, `.claude/CLAUDE.md` may be the user's own, which hides nothing.
fn uses_fallback(project: &Path) -> bool {
    let mut above = project.ancestors().skip(1).flat_map(|folder| existing(folder, &["CLAUDE.md", "CLAUDE.local.md"]));
    existing(project, &CLAUDE_FILES).next().is_none() && above.next().is_none()
}

/// Files with `paths:` in their front matter are loaded only on demand.
fn unconditional_rules(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    let entries: BTreeSet<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    for path in entries {
        if path.is_dir() && depth < MAX_RULE_FOLDER_DEPTH {
            unconditional_rules(&path, depth + 1, found);
        } else if path.extension().is_some_and(|extension| extension == "md")
            && let Ok(Some(text)) = read_file(&path)
        {
            let front_matter = text.strip_prefix("---").and_then(|rest| rest.split("\n---").next());
            found.extend(front_matter.is_none_or(|keys| !keys.contains("\npaths:")).then_some(path));
        }
    }
}

struct Loader<'a> {
    home: Option<&'a Path>,
    seen: BTreeSet<PathBuf>,
    files: Vec<LoadedFile>,
}

impl Loader<'_> {
    fn load(&mut self, path: PathBuf, depth: usize) {
        if depth > MAX_IMPORT_DEPTH || !path.canonicalize().is_ok_and(|real| self.seen.insert(real)) {
            return;
        }
        let Ok(Some(text)) = read_file(&path) else { return };
        let folder = path.parent().map(Path::to_owned).unwrap_or_default();
        self.files.push(LoadedFile { path, tokens: estimate_tokens(&text) });
        // Every second piece is code, where `@` imports nothing. That holds for fences too.
        let words = text.split('`').step_by(2).flat_map(str::split_whitespace);
        for import in words.filter_map(|word| word.strip_prefix('@')) {
            match (import.strip_prefix("~/"), self.home) {
                (Some(rest), Some(home)) => self.load(home.join(rest), depth + 1),
                _ => self.load(folder.join(import), depth + 1),
            }
        }
    }
}
