//! A scratch machine, and rows as the views give them.

use std::fs;
use std::path::PathBuf;

use failstream_ratchet::{Folders, History, Judgement, Project, Proposal, ProposalInputs, Proposals, Workspace};
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Machine(TempDir);

impl Machine {
    pub fn new() -> Self {
        let machine = Self(tempfile::tempdir().unwrap());
        // Keeps the search for a repository inside the scratch folder.
        machine.write("project/.git/index", "");
        machine
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(path)
    }

    pub fn root(&self) -> String {
        self.path("project").to_str().unwrap().to_owned()
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    pub fn folders(&self) -> Folders {
        Folders { home: Some(self.path("home")), managed: Some(self.path("managed")), ..Folders::default() }
    }

    pub fn workspace(&self, agent: &str) -> Workspace {
        Workspace::load(agent, &self.root(), self.folders())
    }

    pub fn project(&self, agent: &str, rows: &[Value]) -> Project {
        let mut history = History::default();
        rows.iter().for_each(|row| history.add(serde_json::from_value(row.clone()).unwrap()));
        Project::new(self.root(), self.workspace(agent), history)
    }

    pub fn judge(&self, agent: &str, calls: &[Value], patterns: &[Value]) -> Judgement {
        let patterns: Vec<_> = patterns.iter().map(|row| serde_json::from_value(row.clone()).unwrap()).collect();
        let inputs = ProposalInputs { holds_secret: &|_| false, min_open_sessions: 3, min_unused_sessions: 10 };
        Judgement::of(&self.project(agent, calls), &patterns, &[], &[], &inputs)
    }

    pub fn proposals(&self, agent: &str, calls: &[Value], patterns: &[Value]) -> Vec<Proposal> {
        Proposals::rank([(self.judge(agent, calls, patterns), 1.0)], &[], &[], &|_| None).offered
    }

    /// A command that a person approved, in a session of its own.
    pub fn call(&self, agent: &str, number: usize, command: &str) -> Value {
        json!({
            "agent": agent, "project": self.root(), "session_id": format!("s{number}"), "call_id": format!("c{number}"),
            "step_id": format!("t{number}"), "started_at": "2026-01-01T00:00:00Z", "worth": 1000, "prompt_worth": 500, "tool": "Bash",
            "command": command, "outcome": "ok", "permission_mode": "default", "prompt": "approved",
            "is_escalated": true, "is_batch": false, "is_misuse": false,
        })
    }

    pub fn pattern(&self, agent: &str, template: &str, subject: &str) -> Value {
        let fields = json!({ "template": template, "subject": subject, "fix": "cargo test", "amount": 200_000 });
        with(self.call(agent, 0, "cargo test"), fields)
    }
}

pub fn with(mut row: Value, fields: Value) -> Value {
    row.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    row
}
