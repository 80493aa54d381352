//! Code mode, in which one call is JavaScript that calls the tools. Only arguments that are written
//! out in the script are read; one that it computes stays unknown.

use std::sync::LazyLock;

use failstream_model::action;
use regex::Regex;
use serde_json::json;

use super::output::PROCESS;
use super::tools::{self, SCRIPT_TOOL};
use crate::fields::detail;
use crate::readers::tools::{Tool, patched_files};

const STRING: &str = r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\(?s:.))*`"#;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// Strings are matched only to be passed over.
static INNER_CALL: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"{STRING}|\btools\.(\w+)\s*\(")));
static COMMAND: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r#"[{{,]\s*["']?(?:cmd|command)["']?\s*:\s*({STRING})\s*[,}}]"#)));
static LITERAL: LazyLock<Regex> = LazyLock::new(|| pattern(STRING));
static POLLED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"session_id["']?\s*:\s*([0-9]+)"#));

pub fn tool(script: &str) -> Tool {
    let names: Vec<&str> = INNER_CALL.captures_iter(script).filter_map(|found| Some(found.get(1)?.as_str())).collect();
    let actions: Vec<String> = names.iter().map(|name| tools::tool(name, json!({})).call.action).collect();
    let shared = actions.first().filter(|first| actions.iter().all(|action| action == *first));
    let commands: Option<Vec<String>> = COMMAND.captures_iter(script).map(|found| string(&found[1])).collect();
    let commands = commands.filter(|commands| commands.len() == names.len());
    let mut tool = Tool::new(SCRIPT_TOOL, shared.map_or(action::OTHER, String::as_str), json!({ "script": script }));
    let call = &mut tool.call;
    match (call.action.as_str(), commands) {
        (action::SHELL, Some(commands)) => {
            call.command = Some(commands.join("\n"));
            // With some commands escalated and some not, the call is neither.
            let escalated = script.matches("require_escalated").count();
            if escalated == 0 || escalated == commands.len() {
                call.details = detail("escalated", &(escalated > 0).to_string());
            }
        }
        (action::EDIT, _) => {
            let texts = LITERAL.find_iter(script).filter_map(|literal| string(literal.as_str()));
            call.paths = texts.flat_map(|text| patched_files(&text).collect::<Vec<_>>()).collect();
        }
        (action::WAIT, _) if names == ["write_stdin"] => {
            call.details.extend(POLLED.captures(script).iter().flat_map(|found| detail(PROCESS, &found[1])));
        }
        _ => {}
    }
    tool
}

/// The text of a JavaScript string, unless it has a placeholder or a rare escape.
fn string(literal: &str) -> Option<String> {
    if let Ok(text) = serde_json::from_str(literal) {
        return Some(text);
    }
    if literal.starts_with('`') && literal.contains("${") {
        return None;
    }
    let (mut text, mut chars) = (String::new(), literal[1..literal.len() - 1].chars());
    while let Some(c) = chars.next() {
        text.push(match c {
            '\\' => match chars.next()? {
                'n' => '\n',
                't' => '\t',
                plain if plain.is_ascii_punctuation() => plain,
                _ => return None,
            },
            plain => plain,
        });
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_commands_that_are_written_out_are_read() {
        let command = |script: &str| tool(script).call.command;
        let two = r#"await tools.exec_command({cmd: 'echo \'a\'', x: 1}); tools.exec_command({"cmd": "tools.x()"})"#;
        assert_eq!(command(two).as_deref(), Some("echo 'a'\ntools.x()"));
        assert_eq!(command("tools.exec_command({cmd: `rm ${file}`})"), None);
        assert_eq!(command(r#"tools.exec_command({cmd: "rm " + file})"#), None);
        assert_eq!(command(r#"tools.exec_command({cmd: "ls"}); tools.exec_command({cmd})"#), None);
        assert_eq!(tool(r#"tools.apply_patch("*** Begin Patch\n*** Add File: a.rs\n+x")"#).call.paths, ["a.rs"]);
    }
}
