//! The effect of an allow rule, where the client logged no approvals.

use std::collections::BTreeMap;

use failstream_ratchet::{Decided, MarkedCall, Standing, Tally, effect};
use serde_json::json;

use crate::support::{Machine, with};

type FileText = fn(&[&str]) -> String;

#[test]
fn calls_before_a_rule_are_judged_by_all_the_other_rules() {
    let claude_code = |rules: &[&str]| json!({ "permissions": { "allow": rules } }).to_string();
    let codex = |rules: &[&str]| rules.join("\n");
    let agents: [(_, _, FileText, _); 2] = [
        ("claude-code", "home/.claude/settings.json", claude_code, "Bash(cargo test --doc)"),
        ("codex", "home/.codex/rules/a.rules", codex, r#"prefix_rule(pattern=["cargo", "test", "--doc"])"#),
    ];
    for (agent, file, text, older_rule) in agents {
        let machine = Machine::new();
        let commands = ["cargo test -p a", "cargo test -p b", "cargo test -p c", "cargo test --doc"];
        let call = |number| with(machine.call(agent, number, commands[number]), json!({ "prompt": null }));
        let calls = [0, 1, 2, 3].map(call);
        let proposal = machine.proposals(agent, &calls, &[]).remove(0);
        let standing = Standing {
            at: "2026-02-01T00:00:00Z".parse().unwrap(),
            who: String::new(),
            proposal: Decided::new(&proposal, BTreeMap::new()),
            edits: Some(Vec::new()),
            project: machine.root(),
            firings: Vec::new(),
            is_stale: false,
        };
        let marked: Vec<MarkedCall> =
            calls.iter().map(|it| serde_json::from_value(with(it.clone(), json!({ "marks": [] }))).unwrap()).collect();
        let before = |rules: &[&str]| {
            machine.write(file, &text(rules));
            effect(&standing, &marked, &machine.project(agent, &calls)).before
        };
        assert_eq!(before(&[&proposal.change.rules[0]]), Tally { opportunities: 4, failures: 4 }, "{agent}");
        assert_eq!(
            before(&[&proposal.change.rules[0], older_rule]),
            Tally { opportunities: 3, failures: 3 },
            "{agent}"
        );
    }
}
