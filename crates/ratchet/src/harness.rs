//! Where a project's harness is weakest, and the state of its instructions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use failstream_policy::edit::read_file;
use serde::{Deserialize, Serialize};

use crate::workspace::Workspace;

/// A row of the `report_layers` view.
#[derive(Debug, Deserialize)]
pub struct LayerCount {
    pub agent: String,
    pub project: String,
    sessions: u64,
    layer: Option<String>,
    affected: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct Harness {
    pub agent: String,
    pub project: String,
    pub sessions: u64,
    /// The sessions with a finding in each layer.
    pub layers: BTreeMap<String, u64>,
    pub weakest: Option<String>,
    /// Of the files that every session starts with. None for a project on another machine.
    pub instruction_tokens: Option<u64>,
    pub missing_references: Vec<Reference>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Reference {
    pub file: String,
    pub target: String,
}

impl Harness {
    /// `counts` are the project's, and not empty.
    pub fn of(workspace: &Workspace, counts: &[LayerCount]) -> Self {
        let layers: BTreeMap<_, _> = counts.iter().filter_map(|it| it.layer.clone().zip(it.affected)).collect();
        let files = workspace.is_on_this_machine().then(|| workspace.always_loaded());
        let own_files = files.iter().flatten().map(|file| &file.path).filter(|path| path.starts_with(&workspace.root));
        let missing = own_files.flat_map(|path| {
            let text = read_file(path).ok().flatten().unwrap_or_default();
            let folders = [&workspace.root, path.parent().unwrap_or(&workspace.root)];
            let reference = |target: &str| Reference { file: workspace.shown(path), target: target.to_owned() };
            missing(&text, folders).into_iter().map(reference).collect::<Vec<_>>()
        });
        Self {
            agent: counts[0].agent.clone(),
            project: counts[0].project.clone(),
            sessions: counts[0].sessions,
            weakest: layers.iter().max_by_key(|&(_, sessions)| sessions).map(|(layer, _)| layer.clone()),
            layers,
            missing_references: missing.collect(),
            instruction_tokens: files.as_ref().map(|files| files.iter().map(|file| file.tokens as u64).sum()),
        }
    }
}

/// Links, imports and quoted paths that lead nowhere from either folder. A quoted path may be an example,
/// so it counts only if its first folder is there. Code blocks, and lines that say it is gone, do not count.
fn missing<'a>(text: &'a str, folders: [&Path; 2]) -> BTreeSet<&'a str> {
    let exists = |path: &str| folders.iter().any(|folder| folder.join(path).exists());
    let is_file_name = |path: &&str| {
        path.chars().all(|it| it.is_alphanumeric() || "._/-".contains(it))
            && !path.starts_with('/')
            && !path.contains("...")
            && Path::new(path).extension().is_some_and(|it| it.to_string_lossy().starts_with(char::is_alphabetic))
    };
    let lines = text.split("```").step_by(2).flat_map(str::lines).filter(|line| !line.contains("not exist"));
    let references = lines.flat_map(|line| {
        let quoted = line
            .split('`')
            .skip(1)
            .step_by(2)
            .filter(|path| path.split_once('/').is_some_and(|(first, _)| exists(first)));
        let links = line.split("](").skip(1).filter_map(|rest| rest.split([')', '#', ' ']).next());
        let imports =
            line.split('`').step_by(2).flat_map(str::split_whitespace).filter_map(|word| word.strip_prefix('@'));
        quoted.chain(links).chain(imports)
    });
    references.filter(is_file_name).filter(|path| !exists(path)).collect()
}
