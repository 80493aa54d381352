//! `hook install`, `hook uninstall` and `doctor`.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::{CONFIG, Session, answer_of, check, start};
use crate::patience::InTime;
use crate::scratch::{Scratch, column, files, text};

const OWN: &str = "{\n\t\"hooks\" : {\"PreToolUse\": [{\"hooks\": [{\"type\":\"command\", \"command\":\"mine\"}]}]}\n}";
const SETTINGS: [&str; 3] = ["home/.claude/settings.json", "home/.codex/hooks.json", "home/.gemini/settings.json"];

#[test]
fn the_persons_hooks_stay_first_and_their_bytes_come_back() {
    let scratch = Scratch::new();
    assert!(scratch.error(&["hook", "install"]).contains("name one with --agent"));
    SETTINGS.iter().for_each(|file| scratch.write(file, OWN));
    scratch.write("home/.config/opencode/opencode.json", "{}");
    let contents =
        || files(&scratch.path("home")).into_iter().map(|it| (fs::read(&it).unwrap(), it)).collect::<Vec<_>>();
    let original = contents();
    assert_eq!(column(&scratch.json(&["hook", "install", "--dry-run"]), "status"), ["would_change"; 4]);
    assert!(contents() == original && !scratch.path("store").exists());
    assert_eq!(column(&scratch.json(&["hook", "install"]), "status"), ["accepted"; 4]);
    assert_eq!(column(&scratch.json(&["hook", "install"]), "status"), ["already_accepted"; 4]);
    assert_eq!(scratch.json(&["effect"]), json!([]));

    let hooks = |file| serde_json::from_str::<Value>(&scratch.read(file).unwrap()).unwrap()["hooks"].take();
    assert_eq!(hooks(SETTINGS[1])["PreToolUse"][0]["hooks"][0]["command"], "mine");
    assert_eq!(hooks(SETTINGS[2])["BeforeTool"][0]["hooks"][0]["timeout"], 3000);
    assert!(check(&scratch, "claude-code", "has_run").starts_with("warning"));
    let mut shell = Command::new("/bin/sh");
    shell.env_clear().env("HOME", scratch.path("home"));
    shell.args(["-c", hooks(SETTINGS[0])["SessionStart"][0]["hooks"][0]["command"].as_str().unwrap()]);
    answer_of(start(shell, br#"{"hook_event_name": "SessionStart", "session_id": "s"}"#));
    for name in ["installed", "trusted", "has_run", "trouble"] {
        assert!(check(&scratch, "claude-code", name).starts_with("ok"), "{name}");
    }

    assert_eq!(column(&scratch.json(&["hook", "uninstall", "--agent", "codex"]), "status"), ["undone"]);
    assert_eq!(column(&scratch.json(&["hook", "uninstall"]), "status"), ["undone"; 3]);
    assert!(contents() == original && !scratch.path("home/.config/opencode/plugins").exists());
    assert!(check(&scratch, "gemini", "installed").starts_with("warning"));
}

#[test]
fn doctor_knows_a_hook_that_is_not_approved_turned_off_or_removed() {
    let scratch = Scratch::new();
    scratch.write(SETTINGS[1], OWN);
    scratch.write("home/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    scratch.run(&["hook", "install"]);
    assert!(check(&scratch, "claude-code", "trusted").starts_with("broken: `disableAllHooks`"));
    assert!(check(&scratch, "codex", "trusted").starts_with("broken: Codex skips it"));
    let places =
        ["session_start:0", "user_prompt_submit:0", "pre_tool_use:1", "post_tool_use:0", "stop:0", "session_end:0"];
    let approval =
        |place| format!("[hooks.state.\"{}:{place}:0\"]\ntrusted_hash = \"x\"\n", scratch.path(SETTINGS[1]).display());
    scratch.write("home/.codex/config.toml", places.map(approval).concat());
    assert!(check(&scratch, "codex", "trusted").starts_with("ok"));

    scratch.write(SETTINGS[1], OWN);
    assert!(check(&scratch, "codex", "installed").starts_with("broken"));
    scratch.run(&["hook", "install", "--agent", "codex"]);
    assert!(check(&scratch, "codex", "installed").starts_with("ok"));
    scratch.run(&["hook", "uninstall"]);
    assert_eq!(scratch.read(SETTINGS[1]).unwrap(), OWN);
}

#[test]
fn the_opencode_plugin_throws_only_for_a_denial() {
    let Some(node) = crate::programs::find("node") else { return };
    let scratch = Scratch::new();
    scratch.write(CONFIG, "[controller]\nplan = \"enforce\"\n");
    scratch.run(&["hook", "install", "--agent", "opencode"]);
    scratch.write("plugin.mjs", scratch.read("home/.config/opencode/plugins/failstream.js").unwrap());
    scratch.write(
        "client.mjs",
        r#"import { Failstream } from "./plugin.mjs";
           const hooks = await Failstream({ client: {}, directory: "/project" });
           const call = { tool: "bash", sessionID: "s", args: { command: "make" } };
           for (const callID of ["1", "2", "3", "4"]) {
             const result = { output: "no", metadata: { exit: 2 } };
             await hooks["tool.execute.before"]({ ...call, callID }, call).catch((error) => console.log(error.message));
             await hooks["tool.execute.after"]({ ...call, callID }, result);
             console.log(JSON.stringify(result.output));
           }
           await hooks["chat.message"](call);
           await hooks["tool.execute.before"](call, call);
           await hooks["tool.execute.before"]({}, undefined);"#,
    );
    let mut command = Command::new(node);
    let output = command.env_clear().env("HOME", scratch.path("home")).arg(scratch.path("client.mjs")).output_in_time();
    let printed = text(&output.stdout);
    let lines: Vec<_> = printed.lines().collect();
    assert!(output.status.success() && lines.len() == 5, "{printed}{}", text(&output.stderr));
    assert!(
        lines[2].starts_with(r#""no\n\n[failstream] The same call"#) && lines[3].contains("are refused"),
        "{printed}"
    );
    assert_eq!(Session { agent: "opencode", ..Session::new(&scratch, "s") }.before("ls"), Value::Null);
}
