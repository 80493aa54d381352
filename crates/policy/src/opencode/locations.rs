//! Finds the files of the configuration.

use std::path::{Path, PathBuf};

use super::layer::{Layer, Settings};
use crate::Scope;
use crate::edit::read_file;
use crate::folders::project_folders;

const NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];

/// Every place that rules come from. Nothing is taken from the environment.
#[derive(Debug, Clone, Default)]
pub struct Locations {
    /// The folder that the client was started in, not necessarily on this machine.
    pub project: PathBuf,
    /// What `~` stands for.
    pub home: Option<PathBuf>,
    /// `~/.config/opencode`.
    pub user_dir: Option<PathBuf>,
    /// The folder of the machine-wide configuration.
    pub managed_dir: Option<PathBuf>,
    /// One more file, in the place of `OPENCODE_CONFIG`.
    pub extra_rules: Option<PathBuf>,
}

impl Locations {
    /// Where the client looks for machine-wide configuration on this platform.
    pub fn default_managed_dir() -> Option<PathBuf> {
        let folder = if cfg!(target_os = "macos") { "/Library/Application Support/opencode" } else { "/etc/opencode" };
        cfg!(unix).then(|| folder.into())
    }

    /// The file for new rules: the last that exists for the project or the user, or else a new one.
    pub fn rules_path(&self, scope: Scope) -> Option<PathBuf> {
        let folders = match scope {
            Scope::Project => vec![self.project.clone(), self.project.join(".opencode")],
            Scope::User => vec![self.user_dir.clone()?],
            _ => return None,
        };
        let mut files = folders.iter().flat_map(|folder| files_in(folder));
        files.rfind(|file| file.is_absolute() && file.is_file()).or_else(|| Some(folders[0].join(NAMES[0])))
    }

    /// In the order in which the client merges them. The files for new rules are among them, even if they do not exist.
    pub(super) fn read(&self) -> Vec<Layer> {
        let folders = project_folders(&self.project);
        let mut paths: Vec<(PathBuf, Scope)> = Vec::new();
        let mut add = |files: Vec<PathBuf>, scope| paths.extend(files.into_iter().map(|file| (file, scope)));
        let hidden_in_home = self.home.as_ref().map(|home| home.join(".opencode"));
        add(
            self.user_dir.iter().flat_map(|it| [it.join("config.json")].into_iter().chain(files_in(it))).collect(),
            Scope::User,
        );
        add(Vec::from_iter(self.extra_rules.clone()), Scope::CommandLine);
        add(folders.iter().rev().flat_map(|folder| files_in(folder)).collect(), Scope::Project);
        let hidden =
            folders.iter().map(|folder| folder.join(".opencode")).filter(|it| Some(it) != hidden_in_home.as_ref());
        add(hidden.flat_map(|folder| files_in(&folder)).collect(), Scope::Project);
        let mut layers: Vec<Layer> = paths.into_iter().map(|(path, scope)| read(path, scope)).collect();
        if folders.is_empty() {
            let (path, settings) = (self.project.join(NAMES[0]), Ok(Settings::default()));
            layers.push(Layer { path, scope: Scope::Project, text: String::new(), settings });
        }
        for (folder, scope) in [(&hidden_in_home, Scope::User), (&self.managed_dir, Scope::Managed)] {
            layers.extend(folder.iter().flat_map(|it| files_in(it)).map(|path| read(path, scope)));
        }
        layers
    }
}

fn files_in(folder: &Path) -> [PathBuf; 2] {
    NAMES.map(|name| folder.join(name))
}

fn read(path: PathBuf, scope: Scope) -> Layer {
    let text = read_file(&path).map(Option::unwrap_or_default).map_err(|error| error.to_string());
    let settings = text.clone().and_then(|text| Settings::parse(&text));
    Layer { path, scope, text: text.unwrap_or_default(), settings }
}
