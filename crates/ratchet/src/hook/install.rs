//! The hook's place in one file of one client.

use std::path::{Path, PathBuf};

use failstream_hook::Client;
use failstream_model::digest;
use failstream_policy::Scope;
use failstream_policy::edit::{Change, read_file};

use crate::Error;
use crate::agent::{Folders, Place, agent};
use crate::ledger::Decided;
use crate::plan::FileEdit;
use crate::template::{Origin, Template};

const PLUGIN: &str = include_str!("opencode.js");

#[derive(Debug, Clone, PartialEq)]
pub struct Installation {
    pub client: Client,
    pub file: PathBuf,
    /// The program and its arguments.
    pub command: Vec<String>,
}

impl Installation {
    pub fn new(
        client: Client,
        scope: Scope,
        project: &Path,
        folders: Folders,
        command: Vec<String>,
    ) -> Result<Self, Error> {
        let file = agent(client.name()).hook_file(&Place { project: project.to_owned(), folders }, scope);
        let lack = || if scope == Scope::User { Error::NoHome } else { Error::NoSuchScope(client.name().to_owned()) };
        Ok(Self { client, file: file.ok_or_else(lack)?, command })
    }

    /// None for any other decision.
    pub fn of(decided: &Decided) -> Option<Self> {
        let Origin { template: Template::Hook, subject, fix, .. } = &decided.origin else { return None };
        Some(Self {
            client: Client::named(&decided.agent)?,
            file: subject.into(),
            command: shell_words::split(fix.as_ref()?).ok()?,
        })
    }

    pub fn id(&self) -> String {
        format!("hook-{}-{:06x}", self.client.name(), digest(&self.file.to_string_lossy()).cast_unsigned() >> 40)
    }

    pub fn decided(&self) -> Decided {
        let origin = Origin::new(
            Template::Hook,
            self.file.to_string_lossy().into_owned(),
            Some(shell_words::join(&self.command)),
        );
        Decided::without_evidence(self.id(), self.client.name(), "Run failstream's hook".to_owned(), origin)
    }

    /// Gemini CLI denies a call whose hook fails with a message, as a program that has been removed would.
    fn shell_line(&self) -> String {
        format!("{} 2>/dev/null || true", shell_words::join(&self.command))
    }

    pub fn plan(&self) -> Result<Vec<FileEdit>, Error> {
        if self.client == Client::OpenCode {
            let content = PLUGIN.replacen(r#"["COMMAND"]"#, &serde_json::json!(self.command).to_string(), 1);
            let before = read_file(&self.file)?;
            return match before.as_ref().is_some_and(|text| *text != content) {
                true => Err(Error::Occupied(self.file.clone())),
                false => Ok(vec![FileEdit::new(self.file.clone(), before, Some(content))]),
            };
        }
        let timeout = self.client.timeout();
        let entry = |&event: &&str| Change::AddHook { event: event.to_owned(), command: self.shell_line(), timeout };
        Ok(vec![FileEdit::changing(self.file.clone(), &Vec::from_iter(self.client.events().iter().map(entry)))?])
    }

    pub fn is_in_place(&self) -> bool {
        self.plan().is_ok_and(|edits| !edits.iter().any(FileEdit::has_effect))
    }

    /// Why the client would pass it over, as far as its files show. `project` is the folder that it is started in.
    pub fn distrust(&self, project: &Path, folders: Folders) -> Option<String> {
        let place = Place { project: project.to_owned(), folders };
        agent(self.client.name()).distrust_of_hook(&place, &self.file, &self.shell_line())
    }
}
