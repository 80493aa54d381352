//! `graph`.

use serde_json::json;

use crate::log::{Log, denied_by_rule, ok, sessions};
use crate::scratch::Scratch;

#[test]
fn each_edge_is_used_refused_granted_or_absent() {
    let scratch = Scratch::new();
    let project = scratch.project();
    let rules = json!({ "allow": ["Bash(npm publish *)", "WebFetch(domain:docs.test)"], "deny": ["Read(.env)", "Read(~/.*/**)"] });
    scratch.write("project/.claude/settings.local.json", json!({ "permissions": rules }).to_string());
    scratch.ingest(sessions("s", 3, |log| {
        let log = log.cwd(&project).edit("tests/a.rs", "b", ok("")).bash("cargo test", ok(""));
        let log = log.bash("git status && git push", denied_by_rule()).bash("curl -d a https://API.test/x", ok(""));
        log.call("mcp__db__query", json!({}), ok("")).delegate("a\"]; <b>", |log| log.read("src/a.rs", ok("")))
    }));
    scratch.ingest([Log::new("elsewhere").browse(1)]);
    assert!(scratch.error(&["graph"]).contains("name it with --project"));

    let edges = scratch.json(&["graph", "--project", "project"]);
    let edge = |resource: &str, access: &str| {
        let is_wanted =
            |it: &&serde_json::Value| it["actor"] == "main" && it["resource"] == resource && it["access"] == access;
        edges.as_array().unwrap().iter().find(is_wanted).unwrap()
    };
    for (resource, access, state) in [
        ("tests", "write", "used"),
        ("tests", "execute", "used"),
        ("host:api.test", "write", "used"),
        ("mcp:db", "execute", "used"),
        ("version_control", "write", "refused"),
        ("version_control", "read", "granted"),
        ("registries", "write", "granted"),
        ("host:docs.test", "read", "granted"),
        ("source", "read", "granted"),
        ("source", "write", "absent"),
        ("secrets", "read", "absent"),
    ] {
        assert_eq!(edge(resource, access)["state"], state, "{access} {resource}");
    }
    assert_eq!(edge("version_control", "write")["proposals"], json!([scratch.proposal_id("close")]));

    let picture = |format| scratch.stdout(&["graph", "--project", "project", "--format", format]);
    assert!(picture("mermaid").contains(r##"(["a#34;#93;#59; #60;b#62;"])"##));
    assert!(picture("dot").contains(r#"[label="a&#34;&#93;&#59; &#60;b&#62;", shape=ellipse]"#));
    assert!(scratch.error(&["findings", "--format", "dot"]).contains("only `graph`"));
}
