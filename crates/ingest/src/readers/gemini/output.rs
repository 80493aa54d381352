//! What Gemini CLI puts around a tool's output.

use std::sync::LazyLock;

use failstream_model::action;
use regex::Regex;

use crate::fields::detail;
use crate::readers::tools::Answer;

/// The exit code and the signal are in the lines that the client adds below a command's output.
pub fn answer(action: &str, text: String) -> Answer {
    static FOOTER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(concat!(
            r"(?:\nError: \(none\))?(?:\nExit Code: (?<exit>-?[0-9]+|\(none\)))?(?:\nSignal: (?<signal>.*))?",
            r"(?:\n(?:Background PIDs|Process Group PGID): .*)*\s*$",
        ))
        .expect("a valid pattern")
    });
    let text = unwrapped(&text);
    let Some(footer) = (action == action::SHELL).then(|| FOOTER.captures(text)).flatten() else {
        return Answer::of(text.to_owned());
    };
    let exit_code = footer.name("exit").and_then(|code| code.as_str().parse().ok());
    let signal = footer.name("signal").map(|it| it.as_str().trim()).filter(|it| !matches!(*it, "0" | "(none)"));
    let text = &text[..text.len() - footer[0].len()];
    let is_old = text.starts_with("Command: ");
    let start =
        ["\nOutput: ", "\nStdout: "].iter().find_map(|label| Some(text.find(label).filter(|_| is_old)? + label.len()));
    let output = start.map_or(text.strip_prefix("Output: ").unwrap_or(text), |start| &text[start..]);
    let details = signal.map(|signal| detail("signal", signal)).unwrap_or_default();
    Answer { exit_code, details, ..Answer::of(if output == "(empty)" { "" } else { output }.to_owned()) }
}

/// The tool's own text, without the notice of a cut before it, the notes of hooks after it, and its wrapper.
fn unwrapped(mut text: &str) -> &str {
    if text.starts_with("Output too large.") {
        text = text.split_once('\n').map_or(text, |(_, rest)| rest);
    }
    if let Some((inside, _)) =
        text.strip_prefix("<untrusted_context>\n").and_then(|rest| rest.rsplit_once("\n</untrusted_context>"))
    {
        return inside;
    }
    while let Some((before, _)) = text.rsplit_once("\n\n<hook_context>").filter(|_| text.ends_with("</hook_context>")) {
        text = before;
    }
    let note = text.rsplit_once("\n\n[System] Tool input parameters").filter(|(_, note)| !note.contains('\n'));
    note.map_or(text, |(before, _)| before)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_read_whatever_the_client_puts_around_it() {
        let bare = "Output: boom\nExit Code: 1\nProcess Group PGID: 7";
        let modified = "\n\n[System] Tool input parameters (command) were modified by a hook before execution.";
        let hook = "\n\n<hook_context>a note\nExit Code: 0</hook_context>";
        for text in [bare.to_owned(), format!("<untrusted_context>\n{bare}\n</untrusted_context>")] {
            for before in ["", "Output too large. Showing first 8,000 and last 32,000 characters. See: /a\n"] {
                for after in ["", modified, hook, &format!("{modified}{hook}")] {
                    let expected = Answer { exit_code: Some(1), ..Answer::of("boom".to_owned()) };
                    assert_eq!(answer(action::SHELL, format!("{before}{text}{after}")), expected, "{before}{after}");
                }
            }
        }
    }
}
