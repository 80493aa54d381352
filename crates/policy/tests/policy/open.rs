//! Choosing allow rules.

use failstream_policy::Hazard;
use failstream_policy::claude_code::{Call, Mode, Policy, Prompt};
use failstream_policy::{Choice, Decision, Obstacle, Scope};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{hostile_text, policy, pooled};

/// Each call is a session of its own.
fn choose(policy: &Policy, calls: &[Call], min_sessions: usize) -> Choice {
    let sessions: Vec<String> = (0..calls.len()).map(|index| index.to_string()).collect();
    let prompt = |(call, session)| Prompt { call, mode: Mode::Default, session, weight: 1, observed: true };
    policy.choose_allow_rules(
        &calls.iter().zip(sessions.iter().map(String::as_str)).map(prompt).collect::<Vec<_>>(),
        min_sessions,
    )
}

fn choose_for(commands: &[&str], min_sessions: usize) -> Choice {
    choose(
        &policy(json!({})),
        &commands.iter().map(|command| Call::bash(command, None)).collect::<Vec<_>>(),
        min_sessions,
    )
}

fn rules(choice: &Choice) -> Vec<&str> {
    choice.rules.iter().map(|opening| opening.rule.as_str()).collect()
}

fn outcome(policy: &Policy, tool: &str, input: Value) -> Result<String, Obstacle> {
    let mut choice = choose(policy, &[Call::new(tool, &input, None)], 1);
    choice.rules.pop().map(|opening| opening.rule).ok_or_else(|| choice.uncured[0].reason)
}

#[test]
fn a_command_that_never_varies_gets_an_exact_rule() {
    let choice = choose_for(&["npm test", "npm test 2>&1 | tail -5", "timeout 60 npm test"], 2);
    assert_eq!(rules(&choice), ["Bash(npm test)"]);
    assert_eq!(choice.rules[0].cures, [0, 1, 2]);
}

#[test]
fn one_odd_session_widens_nothing() {
    let choice = choose_for(&["npm test", "npm test", "npm test -- a"], 2);
    assert_eq!(rules(&choice), ["Bash(npm test)"]);
    assert_eq!((choice.uncured[0].index, choice.uncured[0].reason), (2, Obstacle::TooFewSessions));
}

#[test]
fn a_wildcard_follows_the_subcommand_or_the_named_script() {
    for stem in [
        "cargo test",
        "npm run test:unit",
        "pnpm --filter web build",
        "uv run pytest",
        "python -m pytest",
        "python scripts/check.py lint",
        "npx tsc",
        "gh pr view",
        "git -C sub add",
        "FOO=1 go test",
        "acme widgets list",
        "acme git status",
        "acme bun run lint",
    ] {
        let choice = choose_for(&[&format!("{stem} --one 1"), &format!("{stem} --two 2")], 2);
        assert_eq!(rules(&choice), [format!("Bash({stem} *)")]);
        assert!(choice.rules[0].lets_through.contains("any arguments"));
    }
}

#[test]
fn open_ended_commands_are_allowed_only_as_spelled() {
    for stem in ["make", "npm install", "git fetch", "acme", "acme run", "acme via cat", "./run.sh", "cargo run"] {
        let commands = [format!("{stem} --one"), format!("{stem} --two")];
        let choice = choose_for(&[&commands[0], &commands[1]], 1);
        assert_eq!(rules(&choice), commands.map(|command| format!("Bash({command})")));
    }
}

#[test]
fn rules_are_chosen_together_and_ranked_by_what_each_adds() {
    let mut commands = vec!["make fmt && make lint"; 6];
    commands.extend(["make docs", "make docs", "make lint", "make lint && git push"]);
    let choice = choose_for(&commands, 2);
    assert_eq!(rules(&choice), ["Bash(make lint)", "Bash(make fmt)", "Bash(make docs)"]);
    assert_eq!(choice.rules.iter().map(|opening| opening.cures.len()).collect::<Vec<_>>(), [1, 6, 2]);
    assert_eq!((choice.rules[0].evidence.len(), &choice.rules[1].needs[..]), (7, &[0][..]));
    assert_eq!((choice.uncured[0].part.as_str(), choice.uncured[0].reason), ("git push", Hazard::Publishing.into()));
}

#[test]
fn weight_ranks_but_is_no_evidence() {
    let calls = ["make a", "make b", "make c"].map(|command| Call::bash(command, None));
    let prompts = [(0, "x", 1), (0, "y", 1), (1, "x", 5), (1, "y", 5), (2, "x", 90), (2, "x", 90)].map(
        |(call, session, weight): (usize, _, _)| Prompt {
            call: &calls[call],
            mode: Mode::Default,
            session,
            weight,
            observed: false,
        },
    );
    assert_eq!(rules(&policy(json!({})).choose_allow_rules(&prompts, 2)), ["Bash(make b)", "Bash(make a)"]);
}

#[test]
fn hazards_are_never_proposed() {
    let cases = [
        (
            Hazard::AnyProgram,
            "bash -c ls; python3.12 -c 1; node -e 1; env A=1 make; sudo make; xargs make; uv run python; npx; npm run",
        ),
        (
            Hazard::AnyProgram,
            "python /tmp/a.py; /tmp/a; ../a.sh; acme sh -c id; docker run x; git -c a=b log; go test -exec x",
        ),
        (
            Hazard::AnyProgram,
            "LD_PRELOAD=a.so make; export PATH=bin; pnpm node; yarn bash; python -m pdb; npx -y acme; awk 1",
        ),
        (
            Hazard::Destructive,
            "rm a; RM a; git reset --hard; git checkout a; git clean -fd; make clean; npm run db:drop; kill 1",
        ),
        (
            Hazard::Destructive,
            "acme delete a; acme rm a; acme sync --force; git commit --amend; npx rimraf a; timeout 5 rm a",
        ),
        (
            Hazard::Publishing,
            "git push; git -C sub push; npm publish; gh pr create; npm run deploy; ./deploy.sh; acme git push",
        ),
        (Hazard::AnyProgram, "python manage.py shell; acme console; npm run repl"),
        (Hazard::Remote, "curl example.test; gh api a; psql a; aws s3 ls"),
        (Hazard::Secrets, "printenv; gh auth token; API_KEY=a make"),
        (Hazard::Unknown, "git replace a b; kubectl cordon a"),
        (Hazard::NotPlain, "make 'a b'; acme --id 0123456789abcdef01234567; npm run 'a*'"),
    ];
    for (hazard, commands) in cases {
        for command in commands.split("; ") {
            assert_eq!(
                outcome(&policy(json!({})), "Bash", json!({ "command": command })),
                Err(hazard.into()),
                "{command}"
            );
        }
    }
}

#[test]
fn what_never_prompts_gets_no_rule() {
    assert_eq!(choose_for(&["ls -la", "git status", "cat a | wc -l"], 1), Choice::default());
    assert_eq!(rules(&choose_for(&["CI=1 npm test | tail"], 1)), [""; 0]);
}

#[test]
fn obstacles_are_named() {
    let restricted = policy(json!({ "ask": ["Bash(make a)"], "deny": ["Bash(make b)"] }));
    for (command, obstacle) in [
        ("make a", Obstacle::Restricted),
        ("make c && make b", Obstacle::Restricted),
        ("make $(pwd)", Obstacle::Shape("a command substitution")),
        ("make c > log", Obstacle::Write),
        ("touch .git/x", Obstacle::ProtectedPath),
        ("cat /etc/ssl/a.pem", Obstacle::Outside),
    ] {
        assert_eq!(outcome(&restricted, "Bash", json!({ "command": command })), Err(obstacle), "{command}");
    }
    let managed = pooled(&[(Scope::Managed, json!({ "allowManagedPermissionRulesOnly": true }))]);
    assert_eq!(outcome(&managed, "Bash", json!({ "command": "make" })), Err(Obstacle::ManagedOnly));
}

#[test]
fn other_tools_get_rules_where_that_is_safe() {
    let cases = [
        ("WebFetch", json!({ "url": "https://API.example.test/a?b" }), Ok("WebFetch(domain:api.example.test)")),
        ("WebFetch", json!({ "url": "http://localhost:3000" }), Err(Hazard::Remote.into())),
        ("WebFetch", json!({ "url": "http://192.0.2.1/" }), Err(Hazard::Remote.into())),
        ("WebSearch", json!({}), Ok("WebSearch")),
        ("Skill", json!({ "skill": "review" }), Ok("Skill(review)")),
        ("Skill", json!({ "skill": "deploy" }), Err(Hazard::Publishing.into())),
        ("mcp__tracker__get_issue", json!({}), Ok("mcp__tracker__get_issue")),
        ("mcp__tracker__create_issue", json!({}), Err(Hazard::Unknown.into())),
        ("mcp__tracker__findAndDelete", json!({}), Err(Hazard::Destructive.into())),
        ("mcp__tracker", json!({}), Err(Hazard::Unknown.into())),
        ("Read", json!({ "file_path": "/home/user/code/lib/a.rs" }), Ok("Read(//home/user/code/lib/**)")),
        ("Read", json!({ "file_path": "/home/user/Documents/a.txt" }), Err(Obstacle::Outside)),
        ("Read", json!({ "file_path": "/home/user/.config/acme/a" }), Err(Obstacle::Outside)),
        ("Edit", json!({ "file_path": "/project/a" }), Err(Obstacle::Write)),
    ];
    for (tool, input, expected) in cases {
        assert_eq!(outcome(&policy(json!({})), tool, input), expected.map(str::to_owned), "{tool}");
    }
}

#[test]
fn what_may_pass_by_itself_needs_a_prompt_in_the_log() {
    for call in [Call::new("Skill", &json!({ "skill": "notes" }), None), Call::bash("grep --rare a", None)] {
        let prompt = Prompt { call: &call, mode: Mode::Default, session: "a", weight: 1, observed: false };
        assert_eq!(policy(json!({})).choose_allow_rules(&[prompt], 1).uncured[0].reason, Obstacle::MayNotPrompt);
    }
}

fn hostile_call(rng: &mut Rng) -> Call {
    const STEMS: [&str; 12] = [
        "",
        "npm run ",
        "npm test ",
        "make ",
        "acme ",
        "acme do ",
        "npx ",
        "python ",
        "git ",
        "git -C ",
        "A=",
        "cat /srv/a/",
    ];
    let text = hostile_text(rng);
    match rng.u8(..10) {
        0 => Call::new("WebFetch", &json!({ "url": format!("https://a{text}.example.test") }), None),
        1 => Call::new("Skill", &json!({ "skill": text }), None),
        2 => Call::new(&format!("mcp__a{text}__get{}", hostile_text(rng)), &json!({}), None),
        3 => Call::new("Read", &json!({ "file_path": format!("/srv/a/{text}/b") }), None),
        _ => Call::bash(
            &format!("{}{text}{}", STEMS[rng.usize(..STEMS.len())], ["", " status", " --x"][rng.usize(..3)]),
            None,
        ),
    }
}

#[test]
fn hostile_text_never_widens_or_escapes_a_rule() {
    let mut forbidden = [
        "rm -rf a",
        "sh -c id",
        "python -c 1",
        "npx evil",
        "npm run deploy",
        "git push",
        "make install",
        "acme do id",
        "cat /etc/passwd",
    ]
    .map(|command| Call::bash(command, None))
    .to_vec();
    forbidden.push(Call::new("WebFetch", &json!({ "url": "https://evil.example.test" }), None));
    forbidden.push(Call::new("Skill", &json!({ "skill": "a-evil" }), None));
    forbidden.push(Call::new("mcp__a__get_evil", &json!({}), None));

    let mut proposed = 0;
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        let calls: Vec<Call> = (0..40).map(|_| hostile_call(&mut rng)).collect();
        let mut opened = policy(json!({}));
        let choice = choose(&opened, &calls, 1);
        let allows = |policy: &Policy, call| policy.decide(call, Mode::Default).decision == Decision::Allow;
        for opening in &choice.rules {
            let rule = &opening.rule;
            let inside = rule.split_once('(').map_or(rule.as_str(), |(_, rest)| rest.strip_suffix(')').unwrap());
            let literal = inside.strip_suffix(" *").or(inside.strip_suffix("/**")).unwrap_or(inside);
            assert!(
                literal.chars().all(|c| c.is_ascii_alphanumeric() || " _-./:=@,+".contains(c)),
                "seed {seed}: {rule}"
            );
            opened = opened.with_rules(Decision::Allow, [rule]).unwrap();
            assert!(opening.cures.iter().all(|&index| allows(&opened, &calls[index])), "seed {seed}: {rule}");
            proposed += 1;
        }
        assert!(!forbidden.iter().any(|call| allows(&opened, call)), "seed {seed}: {:?}", rules(&choice));
        assert!(!choice.uncured.iter().any(|uncured| allows(&opened, &calls[uncured.index])), "seed {seed}");
    }
    assert!(proposed > 100, "only {proposed} rules were put to the test");
}
