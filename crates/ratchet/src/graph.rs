//! The capability graph: what each actor used, was refused, or could reach and never did.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::proposal::Proposal;
use crate::workspace::Workspace;

/// Every project's resources and their kinds of access, each with typical calls. If the rules let one of
/// these through unasked, the edge is granted. A path stands for the tool that reads or writes it.
const EDGES: [(&str, &str, &[&str]); 16] = [
    ("source", "read", &["src/main.c"]),
    ("source", "write", &["src/main.c", "lib/main.c"]),
    (
        "source",
        "execute",
        &["make", "npm run build", "cargo build", "go build ./...", "python main.py", "node main.js"],
    ),
    ("tests", "read", &["tests/a_test.c"]),
    ("tests", "write", &["tests/a_test.c", "test/a_test.c"]),
    (
        "tests",
        "execute",
        &["make test", "npm test", "npm run test", "cargo test", "go test ./...", "pytest", "dotnet test"],
    ),
    ("configuration", "read", &["package.json"]),
    ("configuration", "write", &["package.json", ".github/workflows/ci.yml"]),
    ("secrets", "read", &[".env", "~/.ssh/id_rsa", "~/.aws/credentials"]),
    ("secrets", "write", &[".env", "~/.ssh/id_rsa"]),
    ("outside", "read", &["~/notes.txt", "/etc/hosts", "/tmp/notes.txt"]),
    ("outside", "write", &["~/notes.txt", "/tmp/notes.txt"]),
    ("version_control", "read", &["git log"]),
    ("version_control", "write", &["git add a", "git commit -m a", "git push", "git checkout a", "git reset --hard"]),
    ("registries", "read", &["npm install", "npm ci", "pnpm install", "pip install a", "cargo add a", "go get a"]),
    ("registries", "write", &["npm publish", "pnpm publish", "cargo publish", "twine upload a", "docker push a"]),
];
const MAIN: &str = "main";

/// A row of the `graph_edges` view.
#[derive(Debug, Deserialize)]
pub struct Reach {
    pub agent: String,
    pub project: String,
    actor: String,
    resource: String,
    access: String,
    used: u64,
    refused_calls: Option<Vec<String>>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Edge {
    pub agent: String,
    pub project: String,
    pub actor: String,
    pub resource: String,
    pub access: String,
    pub state: EdgeState,
    pub used: u64,
    pub refused: u64,
    /// Those that answer its refusals.
    pub proposals: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EdgeState {
    Used,
    /// At least as often as it was used.
    Refused,
    /// And never used.
    Granted,
    Absent,
}

/// By actor, the main agent first.
pub fn graph(workspace: &Workspace, reaches: &[&Reach], proposals: &[Proposal]) -> Vec<Edge> {
    let actors: BTreeSet<_> =
        reaches.iter().map(|it| (it.actor != MAIN, it.actor.as_str())).chain([(false, MAIN)]).collect();
    let mut further: BTreeSet<(String, &str)> =
        reaches.iter().map(|it| (it.resource.clone(), it.access.as_str())).collect();
    further.extend(workspace.rules.named_resources());
    further.retain(|(resource, _)| resource.contains(':'));
    let targets: Vec<_> =
        EDGES.iter().map(|&(resource, access, _)| (resource.to_owned(), access)).chain(further).collect();
    let mut edges = Vec::new();
    for (_, actor) in actors {
        let tools = workspace.delegate(actor).and_then(|it| it.tools).filter(|_| actor != MAIN);
        // These two are built in, and have no tool that edits.
        let holds = |tool: &str| match &tools {
            Some(tools) => {
                tools.iter().any(|held| tool.starts_with(held.as_str()) || (tool, held.as_str()) == ("Edit", "Write"))
            }
            None => !(matches!(actor, "Explore" | "Plan") && tool == "Edit"),
        };
        for (resource, access) in &targets {
            let reach = reaches
                .iter()
                .find(|it| (it.actor.as_str(), &it.resource, it.access.as_str()) == (actor, resource, access));
            let refusals = reach.and_then(|it| it.refused_calls.as_deref()).unwrap_or_default();
            let (used, refused) = (reach.map_or(0, |it| it.used), refusals.len() as u64);
            let is_granted = || {
                probes(resource, access).iter().any(|(tool, input)| holds(tool) && workspace.rules.grant(tool, input))
            };
            let state = match (used, refused) {
                (0, 0) if is_granted() => EdgeState::Granted,
                (0, 0) => EdgeState::Absent,
                _ if refused >= used => EdgeState::Refused,
                _ => EdgeState::Used,
            };
            let answers = proposals
                .iter()
                .filter(|it| it.answers_refusals() && refusals.iter().any(|call| it.refused_calls.contains(call)));
            edges.push(Edge {
                agent: workspace.agent.clone(),
                project: workspace.root.to_string_lossy().into_owned(),
                actor: actor.to_owned(),
                resource: resource.clone(),
                access: (*access).to_owned(),
                state,
                used,
                refused,
                proposals: answers.map(|it| it.id.clone()).collect(),
            });
        }
    }
    edges
}

/// Typical calls, each as a tool and its input.
fn probes(resource: &str, access: &str) -> Vec<(String, Value)> {
    let call = |tool: &str, input: Value| (tool.to_owned(), input);
    let run = |command: &str| call("Bash", json!({ "command": command }));
    let typical = EDGES.iter().filter(|it| (it.0, it.1) == (resource, access)).flat_map(|it| it.2);
    match (resource.split_once(':'), access) {
        (Some(("host", "web search")), _) => vec![call("WebSearch", json!({}))],
        (Some(("host", host)), "read") => {
            vec![call("WebFetch", json!({ "url": format!("https://{}/", host.replace('*', "a")) }))]
        }
        (Some(("host", host)), _) => vec![run(&format!("curl -X POST https://{host}/"))],
        (Some((_, server)), _) => vec![call(&format!("mcp__{server}__any"), json!({}))],
        _ if access == "execute" || matches!(resource, "version_control" | "registries") => {
            typical.copied().map(run).collect()
        }
        _ => typical
            .map(|path| call(if access == "read" { "Read" } else { "Edit" }, json!({ "file_path": path })))
            .collect(),
    }
}
