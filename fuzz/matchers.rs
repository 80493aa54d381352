//! A rule on the first line, and a command or path below it. Adding a deny rule never allows a call.
#![no_main]

use std::path::Path;

use failstream_policy::claude_code::{Call, Policy, SettingsFile};
use failstream_policy::{Decision, Scope, codex};
use failstream_shell as shell;
use serde_json::{Value, json};

fn policy(permissions: Value) -> Policy {
    let file = SettingsFile::parse(
        Scope::Local,
        "/p/settings.json".into(),
        &json!({ "permissions": permissions }).to_string(),
    );
    Policy::from_files(Path::new("/p"), Some(Path::new("/home")), vec![file])
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (rule, input) = text.split_once('\n').unwrap_or_default();
    shell::split(input);
    let (allowing, denying) = (policy(json!({ "allow": [rule] })), policy(json!({ "allow": [rule], "deny": [rule] })));
    for tool in ["Bash", "Read", "Edit", "WebFetch"] {
        let call = Call::new(tool, &json!({ "command": input, "file_path": input, "url": input }), None);
        let allows = |policy: &Policy| policy.decide(&call, policy.default_mode()).decision == Decision::Allow;
        assert!(allows(&allowing) || !allows(&denying), "{tool}");
    }
    let rules = codex::Policy::from_files(vec![codex::RulesFile::parse("/p/a.rules".into(), rule)]);
    rules.decide(&codex::Call::script(input), codex::Mode::named(None, None));
});
