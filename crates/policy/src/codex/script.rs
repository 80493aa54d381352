//! What the client sees in a shell script.

use failstream_shell::split;
use failstream_shell::syntax::{self, children, text};
use tree_sitter::Node;

use crate::words::{base_name, is_assignment, listed};

const PLAIN_SYNTAX: &str = "program list pipeline command command_name word number string string_content raw_string concatenation && || ; | \"";
/// Outside quotes, Bash or Zsh might expand these.
const EXPANDING: [char; 12] = ['{', '}', '*', '?', '[', ']', '\\', '~', '^', '#', '$', '`'];
const MAX_WRAPPERS: usize = 8;

pub(super) const SHELLS: [&str; 3] = ["bash", "zsh", "sh"];
pub(super) const SCRIPT_OPTIONS: [&str; 2] = ["-lc", "-c"];

/// The script in `bash -lc SCRIPT`.
pub(super) fn inner_script(words: &[String]) -> Option<&str> {
    let [shell, option, script] = words else { return None };
    (SHELLS.contains(&base_name(shell)) && SCRIPT_OPTIONS.contains(&option.as_str())).then_some(script)
}

/// The commands of a script that holds only literal words, lists and pipes. The client applies
/// rules to no other.
pub(super) fn plain_commands(script: &str) -> Option<Vec<Vec<String>>> {
    let tree = syntax::parse(script)?;
    let (mut stack, mut commands) = (vec![tree.root_node()], Vec::new());
    while let Some(node) = stack.pop() {
        if !is_plain(node, script) {
            return None;
        }
        if node.kind() == "command" {
            commands.push(children(node).into_iter().map(|word| syntax::word(word, script)).collect());
        }
        stack.extend(children(node).into_iter().rev());
    }
    (!commands.is_empty()).then_some(commands)
}

fn is_plain(node: Node, script: &str) -> bool {
    let source = text(node, script);
    match node.kind() {
        "word" | "number" => !source.starts_with('=') && !source.contains(EXPANDING),
        "command_name" => node.child(0).is_some_and(|name| name.kind() == "word"),
        "string" => !["\\$", "\\`", "\\\"", "\\\\", "\\\n"].iter().any(|escape| source.contains(escape)),
        kind => listed(PLAIN_SYNTAX, kind),
    }
}

/// Whether a command is, or starts, `rm -f`: the one that the client asks about even in the sandbox.
pub(super) fn forces_removal(words: &[String], depth: usize) -> bool {
    let Some((program, rest)) = words.split_first() else { return false };
    let is_force =
        |word: &String| word == "--force" || (word.starts_with('-') && !word.starts_with("--") && word.contains('f'));
    let is_setting = |word: &&String| is_assignment(word) || listed("-i --ignore-environment --", word);
    match base_name(program) {
        _ if depth > MAX_WRAPPERS => true,
        "rm" => rest.iter().take_while(|word| *word != "--").any(is_force),
        "sudo" => forces_removal(rest, depth + 1),
        "env" => forces_removal(&rest[rest.iter().take_while(is_setting).count()..], depth + 1),
        "trap" => rest.iter().find(|word| *word != "--").is_some_and(|action| script_forces_removal(action, depth + 1)),
        _ => inner_script(words).is_some_and(|script| script_forces_removal(script, depth + 1)),
    }
}

pub(super) fn script_forces_removal(script: &str, depth: usize) -> bool {
    split(script).iter().flatten().any(|command| forces_removal(&command.words, depth))
}
