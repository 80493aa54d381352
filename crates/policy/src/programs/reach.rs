//! Whether the first words of a command leave open which program will run.

use super::catalog::{self, Kind};
use crate::words::{base_name, is_assignment, listed};

/// Options after which an interpreter reads code from its arguments or its input.
const CODE_OPTIONS: &str = "- -c -e -E -p -r -s -i -lc -ec -ic -pe -ne -pi --eval --print -Command";

/// Whether further arguments after `words` can name any program, or hold any code.
pub(crate) fn leads_to_any_program(mut words: &[&str]) -> bool {
    loop {
        words = &words[words.iter().take_while(|word| is_assignment(word)).count()..];
        let Some(known) = catalog::look_up(words) else { return words.is_empty() };
        let rest = &words[known.length..];
        let operands = &rest[rest.iter().take_while(|word| is_setting(word)).count()..];
        match known.kind {
            Kind::RunsCode => return true,
            Kind::Remote => return known.name == "ssh",
            Kind::Scripts | Kind::Targets => return operands.is_empty(),
            Kind::Group => {
                return operands.is_empty() && catalog::starting_with(&format!("{} ", known.name)).any(starts_programs);
            }
            Kind::Interpreter if rest.first() == Some(&"-m") => words = operands,
            Kind::Interpreter if rest.first().is_some_and(|word| *word == "--version") => return false,
            Kind::Interpreter => {
                let options = &rest[..rest.len() - operands.len()];
                return operands.is_empty() || options.iter().any(|option| listed(CODE_OPTIONS, option));
            }
            Kind::Runner | Kind::Wrapper => words = operands,
            _ => return false,
        }
    }
}

/// As [`leads_to_any_program`], when the last word may itself be continued, as in `py*`.
pub(crate) fn completes_to_any_program(words: &[&str]) -> bool {
    let Some((last, before)) = words.split_last() else { return true };
    let in_program_folder = last.ends_with("bin/");
    let continued = if before.is_empty() { base_name(last).to_owned() } else { words.join(" ") };
    leads_to_any_program(words)
        || in_program_folder
        || (!last.ends_with('/') && catalog::starting_with(&continued).any(starts_programs))
}

fn starts_programs(kind: Kind) -> bool {
    matches!(kind, Kind::Scripts | Kind::Runner | Kind::Wrapper | Kind::Interpreter | Kind::RunsCode)
}

/// An option, a duration or a variable: something that a launcher takes before the program.
fn is_setting(word: &str) -> bool {
    word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || is_assignment(word) || word == "{}"
}
