//! The audit of settings files.

use failstream_policy::claude_code::{Call, Policy};
use failstream_policy::edit::Change;
use failstream_policy::{AuditItem, AuditKind};
use failstream_policy::{Decision, Scope};
use serde_json::json;

use crate::support::{policy, pooled};

fn audit(policy: &Policy) -> Vec<AuditItem> {
    policy.audit([], |text| text.contains("hunter2"))
}

fn kinds(policy: &Policy) -> Vec<(AuditKind, String, bool)> {
    audit(policy).into_iter().map(|item| (item.kind, item.rule.unwrap_or_default(), item.safe_to_remove)).collect()
}

#[test]
fn single_rules_are_classified() {
    let cases = [
        (
            Some(AuditKind::Dead),
            "bash(make); Bash(); Bash( make ); Write(src/**); WebFetch(example.test); mcp__*; mcp__a__b(*)",
        ),
        (
            Some(AuditKind::Dead),
            "Bash(git -C * push:*); Bash(python scripts/:*); Bash(make && npm *); Bash(A=* make *)",
        ),
        (
            Some(AuditKind::Dead),
            "Read(/project/src/**); Read(../a); Edit(*.{a,b}); Edit(.git/**); WebFetch(domain:https://a.test)",
        ),
        (
            Some(AuditKind::AnyProgram),
            "Bash; Bash(*); Bash(python3:*); Bash(node -e *); Bash(npx *); Bash(uv run *); Bash(uv run python *)",
        ),
        (
            Some(AuditKind::AnyProgram),
            "Bash(sudo *); Bash(timeout 5 *); Bash(xargs:*); Bash(* --version); Bash(py*); Bash(/bin/sh *); Bash(git *)",
        ),
        (
            Some(AuditKind::Junk),
            "Bash(done); Bash(do echo:*); Bash(for f in a b); Bash(git commit -m \"Fix it\"); Bash(echo 'a)",
        ),
        (
            None,
            "Bash(npm test *); Bash(uv run pytest *); Bash(python scripts/a.py *); Bash(python scripts/*); Bash(ls *); Bash(command -v *)",
        ),
        (
            None,
            "Bash(make a && make b); Bash(grep \"a|b\" *); Bash(ls src/:*); Read(//srv/a/**); Edit(/src/**); mcp__a; WebSearch",
        ),
    ];
    for (expected, rules) in cases {
        for rule in rules.split("; ") {
            assert_eq!(audit(&policy(json!({ "allow": [rule] }))).first().map(|item| item.kind), expected, "{rule}");
        }
    }
}

#[test]
fn of_two_equal_rules_one_stays() {
    let policy = policy(json!({ "allow": ["Bash(make a:*)", "Bash(make a *)", "WebSearch", "WebSearch"] }));
    let removals: Vec<_> = audit(&policy).iter().filter_map(|item| policy.removal(item)).collect();
    let list = Decision::Allow;
    assert_eq!(
        removals,
        [
            Change::RemoveRule { list, rule: "Bash(make a *)".into() },
            Change::RemoveRepeats { list, rule: "WebSearch".into() }
        ]
    );
}

#[test]
fn wider_and_stricter_rules_shadow() {
    let allow = [
        "Bash(npm test *)",
        "Bash(npm test a)",
        "Bash(npm test $(a))",
        "Bash(git push a)",
        "mcp__a",
        "mcp__a__b",
        "Edit(src/**)",
        "Edit(src/a/**)",
    ];
    let found = kinds(&policy(json!({ "allow": allow, "ask": ["Bash(git push *)"] })));
    let expected = ["Bash(npm test a)", "Bash(git push a)", "mcp__a__b", "Edit(src/a/**)"];
    assert_eq!(found, expected.map(|rule| (AuditKind::Shadowed, rule.to_owned(), true)));
}

#[test]
fn a_teams_rule_is_not_replaced_by_a_persons() {
    let rules = json!({ "permissions": { "allow": ["Bash(make a)"] } });
    let items = audit(&pooled(&[(Scope::Local, rules.clone()), (Scope::Project, rules.clone()), (Scope::User, rules)]));
    assert_eq!(
        items.iter().map(|item| (item.kind, item.scope)).collect::<Vec<_>>(),
        [(AuditKind::Duplicate, Scope::Local)]
    );
}

#[test]
fn a_restriction_is_safe_to_remove_only_as_a_repeat() {
    let found = kinds(&policy(json!({ "deny": ["Write(.env)", "Bash(rm *)", "Bash(rm *)", "Bash(rm -rf *)"] })));
    let expected = [
        (AuditKind::Dead, "Write(.env)", false),
        (AuditKind::Duplicate, "Bash(rm *)", true),
        (AuditKind::Shadowed, "Bash(rm -rf *)", false),
    ];
    assert_eq!(found, expected.map(|(kind, rule, safe)| (kind, rule.to_owned(), safe)));
}

#[test]
fn a_secret_is_never_echoed() {
    let policy = policy(json!({ "allow": ["Bash(acme hunter2 *)", "Bash(acme hunter2 a)", "hunter2"] }));
    let items = audit(&policy);
    assert_eq!(items.iter().map(|item| item.kind).collect::<Vec<_>>(), [AuditKind::Secret; 3]);
    assert!(!format!("{items:?}").contains("hunter2"));
    assert_eq!(
        policy.removal(&items[0]),
        Some(Change::RemoveRule { list: Decision::Allow, rule: "Bash(acme hunter2 *)".into() })
    );
}

#[test]
fn a_void_file_is_reported() {
    let items = audit(&pooled(&[(Scope::User, json!({ "cleanupPeriodDays": "90" }))]));
    assert_eq!((items[0].kind, items[0].safe_to_remove), (AuditKind::IgnoredFile, false));
    assert!(items[0].reason.contains("cleanupPeriodDays"));
}

#[test]
fn only_the_projects_allow_rules_can_be_unused() {
    let policy = pooled(&[
        (
            Scope::Local,
            json!({ "permissions": { "allow": ["Bash(make a)", "Bash(make b)"], "deny": ["Bash(make c)"] } }),
        ),
        (Scope::User, json!({ "permissions": { "allow": ["Bash(make d)"] } })),
    ]);
    let items = policy.audit([&Call::bash("make a && make e", None)], |_| false);
    assert_eq!(
        items.iter().map(|item| (item.kind, item.rule.as_deref())).collect::<Vec<_>>(),
        [(AuditKind::Unused, Some("Bash(make b)"))]
    );
}

fn kind_of(list: &str, rule: &str) -> Option<AuditKind> {
    audit(&policy(json!({ list: [rule] }))).first().map(|item| item.kind)
}

#[test]
fn a_rule_allows_any_program_only_while_the_agent_can_choose_one() {
    let open = "claude; claude mcp; claude mcp add list; claude -p list; codex exec; git config; git submodule foreach; \
        gh extension install; tmux list-sessions; go tool; docker exec app; docker exec app sh -c; \
        docker run -v a:b image; docker run -v a:b node; rustup run stable; yarn workspace web; sudo -u postgres; \
        flock /tmp/lock; uv run --with rich; conda run -n base; sed -n";
    let settled = "claude mcp list; claude mcp get; claude --version; codex mcp list; gemini extensions list; \
        git config --get; git config --global --list; git submodule status; git --version; gh extension list; \
        crontab -l; go tool cover; docker compose exec app pytest; kubectl exec pod -- ls; java -version; \
        rustup run stable cargo test; yarn workspace web test; sudo -n ls; uv run --with rich pytest; deno run a.ts";
    for (starts, expected) in [(open, Some(AuditKind::AnyProgram)), (settled, None)] {
        for rule in starts.split("; ").flat_map(|start| [format!("Bash({start} *)"), format!("Bash({start}:*)")]) {
            assert_eq!(kind_of("allow", &rule), expected, "{rule}");
        }
    }
}

#[test]
fn a_stray_space_is_reported_where_it_kills_the_rule() {
    let dead = "Bash(git push :* ); Bash(sudo :* ); Bash(make :*); Bash(curl:* ); Bash(go: *); Bash(git push: *); \
        Bash(rm -rf:* ); Bash(git:* push); Bash( make:*); Bash(gh pr ); Read( ** /*token*); Read( README.md); \
        Read(** /*.pem); Edit(vendor/ **); Agent( Explore); Skill(notes ); Bash (uv *); WebFetch(domain: a.test)";
    let live = "Bash( cargo *); Bash(npm * ); Bash(npm run test:* ); Bash(yarn test:* ); Bash(docker pull node:* ); \
        Bash(docker  rm:*); Read(.env ); Edit(src/** ); Edit(scripts /**); Read(My Notes/**); Bash(curl * | sh)";
    for (rules, expected) in [(dead, Some(AuditKind::Dead)), (live, None)] {
        for rule in rules.split("; ") {
            assert_eq!(kind_of("deny", rule), expected, "{rule}");
        }
    }
}

#[test]
fn powershell_rules_are_audited_for_what_their_text_shows() {
    for rule in ["node *", "Invoke-Expression *", "& *", "python.exe:*", "pwsh -Command *", r"C:\tools\Node.exe *"] {
        assert_eq!(kind_of("allow", &format!("PowerShell({rule})")), Some(AuditKind::AnyProgram), "{rule}");
    }
    // Neither use nor overlap can be told, so no removal is offered.
    let policy = policy(json!({ "allow": ["PowerShell(Get-Item *)", "PowerShell(Get-ItemProperty a)"] }));
    assert_eq!(policy.audit([&Call::new("PowerShell", &json!({ "command": "Get-Item a" }), None)], |_| false), []);
}
