//! What every command shares: the store, the configuration and the output format.

use std::path::{Component, Path};

use anyhow::{Context, Result};
use failstream_analysis::{Advisor, Analysis, Config, Scope, Setup};
use failstream_report::{Format, Listing};
use serde::Serialize;

use crate::cli::{Filters, FormatName, Globals};
use crate::terminal;

pub struct App {
    pub setup: Setup,
    pub format: Format,
    pub format_name: FormatName,
}

impl App {
    pub fn new(globals: Globals) -> Result<Self> {
        let config = Config::load(globals.config.as_deref())?;
        let Globals { format, store, cluster, .. } = globals;
        Ok(Self { setup: Setup { config, store, cluster }, format: format.into(), format_name: format })
    }

    pub fn analysis(&self, filters: &Filters) -> Result<Analysis> {
        Analysis::open(&self.setup, filters.scope()?)
    }

    pub fn advisor(&self, filters: &Filters) -> Result<Advisor> {
        Advisor::open(&self.setup, filters.scope()?)
    }

    pub fn print_list(&self, listing: &Listing) -> Result<()> {
        terminal::print(&listing.render(self.format, terminal::width())?)
    }

    /// A person is told in words that a list is empty.
    pub fn print_list_or(&self, listing: &Listing, when_empty: &str) -> Result<()> {
        match self.format {
            Format::Table if listing.rows.is_empty() => terminal::print(&format!("{when_empty}\n")),
            _ => self.print_list(listing),
        }
    }

    /// One result: `text` for a person, the whole object in JSON, or its `columns` as a CSV row.
    pub fn print_object(&self, object: &impl Serialize, columns: &str, text: impl FnOnce() -> String) -> Result<()> {
        match self.format {
            Format::Table => terminal::print(&text()),
            Format::Json => terminal::print(&failstream_report::json(object)?),
            Format::Csv => self.print_list(&Listing::of(columns, &[object])?),
        }
    }
}

impl Filters {
    pub fn scope(&self) -> Result<Scope> {
        if let (Some(since), Some(until)) = (self.since, self.until) {
            anyhow::ensure!(since < until, "--since must be earlier than --until");
        }
        Ok(Scope {
            since: self.since,
            until: self.until,
            project: self.project.as_deref().map(project_name).transpose()?,
            agent: self.agent.as_deref().map(agent_name),
            tags: self.tags.clone(),
        })
    }
}

pub fn agent_name(typed: &str) -> String {
    typed.trim().to_lowercase().replace([' ', '_'], "-")
}

/// A project as the views name it. Only `.` and `..` are resolved: other names may be of another machine.
fn project_name(typed: &str) -> Result<String> {
    if let Some(Component::CurDir | Component::ParentDir) = Path::new(typed).components().next() {
        let path = Path::new(typed).canonicalize().with_context(|| format!("cannot find the project {typed}"))?;
        return Ok(path.to_string_lossy().into_owned());
    }
    let trimmed = typed.trim_end_matches(['/', '\\']);
    Ok(if trimmed.is_empty() { typed } else { trimmed }.to_owned())
}
