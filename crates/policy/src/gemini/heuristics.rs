//! What the client itself makes of a command's words, where no rule with a pattern decides.

use crate::words::{base_name, is_number, listed};

const TAKE_NO_FILE: &str = "echo expr false id pwd seq tr true uname which whoami";
const READ_FILES: &str = "cat cd cut grep head ls nl paste rev stat tail uniq wc numfmt tac base64 find";
const FIND_ACTIONS: &str = "-exec -execdir -ok -okdir -delete -fls -fprint -fprint0 -fprintf";
const GIT_READS: &str = "status log diff show branch";
const GIT_VALUE_OPTIONS: &str = "-C --exec-path --git-dir --namespace --super-prefix --work-tree";
const GIT_RUNS_OR_WRITES: &str = "--output --ext-diff --textconv --exec --paginate";
const BRANCH_LISTINGS: &str = "--list -l --show-current -a --all -r --remotes -v -vv --verbose --format";
const SHELLS: &str = "sh bash zsh dash ksh ash mksh fish";
const LAUNCHERS: &str = "env sudo doas timeout nice nohup time xargs command builtin exec stdbuf setsid ionice";

fn option_name(word: &str) -> &str {
    word.split('=').next().unwrap_or(word)
}

/// It asks even if a rule allows the whole tool.
pub(super) fn is_dangerous(words: &[&str]) -> bool {
    let has = |options: &str| words.iter().any(|word| listed(options, option_name(word)));
    match words {
        ["sudo", rest @ ..] => is_dangerous(&rest[rest.iter().take_while(|word| **word == "sudo").count()..]),
        ["rm", "-f" | "-rf" | "-fr", ..] => true,
        ["ln", rest @ ..] => rest
            .iter()
            .any(|it| *it == "--symbolic" || (it.starts_with('-') && !it.starts_with("--") && it.contains('s'))),
        ["find", ..] => has(FIND_ACTIONS),
        ["rg", ..] => has("--pre --hostname-bin --search-zip -z"),
        ["base64", rest @ ..] => rest.iter().any(|word| word.starts_with("-o") || option_name(word) == "--output"),
        ["git", rest @ ..] if has("--config-env") || rest.iter().any(|word| word.starts_with("-c")) => true,
        ["git", rest @ ..] => match reading_subcommand(rest) {
            Some(["branch", options @ ..]) => !options.iter().all(|word| listed(BRANCH_LISTINGS, option_name(word))),
            Some(command) => command.iter().any(|word| listed(GIT_RUNS_OR_WRITES, option_name(word))),
            None => false,
        },
        _ => false,
    }
}

/// It runs without a rule, if it is all that the line holds.
pub(super) fn is_known_safe(words: &[&str], is_inside: impl Fn(&str) -> bool) -> bool {
    let stays_inside = |word: &&str| {
        let path = if word.starts_with('-') {
            word.split_once('=').map(|it| it.1).or(word.strip_prefix("-f"))
        } else {
            Some(*word)
        };
        path.is_none_or(|path| !path.contains(['$', '`']) && is_inside(path))
    };
    let is_print = |script: &str| script.strip_suffix('p').is_some_and(|it| it.splitn(2, ',').all(is_number));
    !is_dangerous(words)
        && match words {
            ["cd", rest @ ..] if rest.iter().all(|word| word.starts_with('-')) => false,
            ["git", rest @ ..] => reading_subcommand(rest).is_some(),
            ["sed", "-n", script, file @ ..] => is_print(script) && file.len() < 2 && file.iter().all(stays_inside),
            [program, rest @ ..] => {
                listed(TAKE_NO_FILE, program) || (listed(READ_FILES, program) && rest.iter().all(stays_inside))
            }
            [] => false,
        }
}

/// From git's subcommand on, if that only reads.
fn reading_subcommand<'a>(mut words: &'a [&'a str]) -> Option<&'a [&'a str]> {
    while let Some(option) = words.first().filter(|word| word.starts_with('-')) {
        words = words.get(1 + usize::from(listed(GIT_VALUE_OPTIONS, option))..)?;
    }
    listed(GIT_READS, words.first()?).then_some(words)
}

/// The script that a command hands to another shell.
pub(super) fn inner_script(words: &[String]) -> Option<String> {
    let runs_script = |word: &String| listed(SHELLS, base_name(word)) || listed("eval watch", word);
    let start = words.iter().position(runs_script).filter(|&at| at == 0 || listed(LAUNCHERS, base_name(&words[0])))?;
    let rest = &words[start + 1..];
    if !listed(SHELLS, base_name(&words[start])) {
        return Some(
            Vec::from_iter(rest.iter().skip_while(|it| it.starts_with('-') || is_number(it)).cloned()).join(" "),
        );
    }
    let option = rest.iter().position(|word| word.starts_with('-') && !word.starts_with("--") && word.contains('c'))?;
    rest[option..].iter().find(|word| !word.starts_with('-')).cloned()
}
