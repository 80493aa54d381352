//! Whether the first words of a command leave open which program will run.

use super::catalog::{self, Kind};
use crate::words::{base_name, is_assignment, listed};

/// Options after which an interpreter reads code from its arguments or its input.
const CODE_OPTIONS: &str = "- -c -e -E -p -r -s -i -lc -ec -ic -pe -ne -pi --eval --print -Command -command";
/// With one of these first, a program prints and exits.
const PRINTING_OPTIONS: &str = "--version --help";

/// Commands that run code under some of their subcommands only.
const DISPATCHERS: &str = "claude, codex, gemini, code, crontab, git config, git bisect, git submodule, gh alias, \
    gh extension, dotnet tool, yarn workspaces";
/// Once one of these is spelled out under a dispatcher, further arguments choose no program.
const SETTLING_WORDS: &str = "
    list ls get show view status summary info search validate doctor log logout remove update upgrade restore sync
    good bad skip reset -l --list --get --get-all --get-regexp --list-extensions user.name user.email";
const LAUNCHING_WORDS: &str = "add add-json set install exec e run foreach resume review";

/// Commands that take a container or a toolchain, and then the program.
const TAKE_A_PLACE: &str = "docker, podman, kubectl, rustup, nix";
/// Wrappers and runners that take a file or a folder first.
const TAKE_A_PATH: &str = "flock, chroot, direnv exec";
/// The word after one of these is not the program yet.
const VALUE_OPTIONS: &str =
    "-u -g -n -C -I -p --user --with --from --package --project --directory --python --name --group --extra";

/// Whether further arguments after `words` can name any program, or hold any code.
pub(crate) fn leads_to_any_program(mut words: &[&str]) -> bool {
    loop {
        words = &words[words.iter().take_while(|word| is_assignment(word)).count()..];
        let Some(known) = catalog::look_up(words) else { return words.is_empty() };
        let rest = &words[known.length..];
        let operands = &rest[rest.iter().take_while(|word| is_setting(word)).count()..];
        match known.kind {
            _ if rest.first().is_some_and(|word| listed(PRINTING_OPTIONS, word)) => return false,
            Kind::RunsCode => return leaves_code_open(&known.name, rest),
            Kind::Remote => return known.name == "ssh",
            Kind::Scripts | Kind::Targets => return operands.is_empty(),
            Kind::Group => {
                return operands.is_empty() && catalog::starting_with(&format!("{} ", known.name)).any(starts_programs);
            }
            Kind::Interpreter if rest.first() == Some(&"-m") => words = operands,
            Kind::Interpreter if rest.first().is_some_and(|word| listed("-V -version", word)) => return false,
            Kind::Interpreter => {
                let options = &rest[..rest.len() - operands.len()];
                return operands.is_empty() || options.iter().any(|option| listed(CODE_OPTIONS, option));
            }
            Kind::Runner | Kind::Wrapper => {
                let last_option = rest[..rest.len() - operands.len()].last();
                let takes_value = last_option.is_some_and(|option| listed(VALUE_OPTIONS, option));
                let is_value = (takes_value && catalog::look_up(operands).is_none()) || among(TAKE_A_PATH, &known.name);
                words = operands.get(usize::from(is_value)..).unwrap_or_default();
                words = &words[words.iter().take_while(|word| is_setting(word)).count()..];
            }
            _ => return false,
        }
    }
}

/// Whether a command that can run code still can, once `rest` is spelled out after it.
fn leaves_code_open(name: &str, rest: &[&str]) -> bool {
    let program = name.split([' ', '-']).next().unwrap_or(name);
    match (name, rest) {
        _ if among(DISPATCHERS, name) => {
            let is_step =
                |word: &&&str| !listed(LAUNCHING_WORDS, word) && (!word.starts_with('-') || name == "git config");
            let Some(settling) = rest.iter().position(|word| listed(SETTLING_WORDS, word)) else { return true };
            settling > 2 || rest[..settling].iter().filter(is_step).count() < settling
        }
        ("go tool" | "deno run", _) => rest.iter().all(|word| word.starts_with('-')),
        ("yarn workspace", [_, command @ ..]) => leads_to_any_program(&[&["yarn"], command].concat()),
        _ if among(TAKE_A_PLACE, program) => {
            // Options may take values, so only a known program counts as named.
            let place = rest.iter().position(|word| !word.starts_with('-') || *word == "-c").unwrap_or(rest.len());
            let is_named =
                |&at: &usize| !rest[at].contains('/') && rest[at] != "." && catalog::look_up(&rest[at..]).is_some();
            (place + 1..rest.len()).find(is_named).is_none_or(|at| leads_to_any_program(&rest[at..]))
        }
        _ => true,
    }
}

fn among(names: &str, name: &str) -> bool {
    names.split(", ").any(|listed| listed == name)
}

/// Whether a command may start another that its arguments name. An unknown program may.
pub(crate) fn may_start_others(words: &[&str]) -> bool {
    catalog::look_up(words).is_none_or(|known| match known.kind {
        Kind::Runner | Kind::Wrapper | Kind::RunsCode => true,
        Kind::Interpreter => known.name.ends_with("sh"),
        _ => listed("find fd ssh", &known.name),
    })
}

/// Whether the last word is a program, a known subcommand or an option, and so takes no `:suffix` as a script does.
pub(crate) fn ends_in_command_name(words: &[&str]) -> bool {
    let runs_scripts = catalog::look_up(&words[..words.len().min(1)]).is_some_and(|it| it.kind == Kind::Scripts);
    words.len() == 1
        || words.last().is_some_and(|last| last.starts_with('-') && !last.contains('='))
        || (!runs_scripts && catalog::look_up(words).is_some_and(|known| known.length == words.len()))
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
