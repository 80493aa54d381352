//! Commands that need no rule.
//!
//! The client checks most of them option by option. The lists hold only options that it was seen to
//! accept, so a missing one errs towards asking.

use super::sed;
use super::word::Word;
use crate::words::{is_number, listed};

const WITH_ANY_OPTION: &str = "
    ls cat head tail wc stat du df diff cmp comm cut paste tr nl tac rev od column basename dirname
    realpath readlink which type id uname nproc uptime seq sleep true false echo find
    hexdump strings fold free";
const WITH_NO_OPTION: &str = "md5sum sha256sum";
const WITH_GLOBS: &str = "ls cat head tail wc stat du diff grep egrep echo";
const WHOLE_COMMANDS: [&str; 11] = [
    "pwd",
    "whoami",
    "hostname",
    "ps aux",
    "node -v",
    "node --version",
    "python --version",
    "python3 --version",
    "git remote",
    "git remote -v",
    "docker images",
];

const GIT_DISPLAY: &str = "
    --oneline --graph --decorate --no-decorate --relative-date --date= --stat --numstat --shortstat
    --name-only --name-status --color --no-color -p --patch --no-patch -s --no-ext-diff --format=
    --pretty= --abbrev-commit --diff-filter=";
const GREP: &str = "
    -r -R -n -i -I -H -h -s -v -x -w -c -l -L -o -a -q -z -b -E -F -P -m= -e= -f= -A= -B= -C=
    --include= --exclude= --exclude-dir= --color= --line-buffered --line-number --recursive
    --ignore-case --count --only-matching --invert-match --max-count=";

#[derive(Clone, Copy)]
enum Operands {
    Any,
    None,
    /// Only as patterns after `--list`; otherwise they would create something.
    Listed,
}

/// A command, its operands and its options. A final `=` marks an option that takes a value.
const CHECKED: &[(&str, Operands, &[&str])] = &[
    (
        "git log",
        Operands::Any,
        &[
            GIT_DISPLAY,
            "--all --branches --tags --remotes --since= --after= --until= --before= --author=
         --committer= --grep= -n= --max-count= --skip= --first-parent --merges --no-merges --reverse
         --follow --left-right --topo-order --ancestry-path -S= -G=",
        ],
    ),
    ("git show", Operands::Any, &[GIT_DISPLAY, "--quiet --word-diff --raw"]),
    (
        "git diff",
        Operands::Any,
        &["--stat --numstat --shortstat --name-only --name-status --color --no-color -p -s
           --no-ext-diff --cached --staged --check --summary --word-diff --color-words --quiet
           --exit-code -M --find-renames --no-renames --ignore-all-space --no-index --diff-filter=
           -R --dirstat --patience"],
    ),
    ("git status", Operands::Any, &["-s --short -b --branch --porcelain --long -v --ignored --untracked-files="]),
    (
        "git branch",
        Operands::Listed,
        &["-a --all -r --remotes -v --verbose -l --list --show-current --contains= --merged=
           --no-merged= --sort= --no-color"],
    ),
    ("git tag", Operands::Listed, &["-l --list --sort= --contains= --points-at= --merged="]),
    ("git blame", Operands::Any, &["-L= -w -s -e --porcelain --date="]),
    ("git grep", Operands::Any, &["-n -i -l -c -w -E -F -v -h -A= -B= -C= -e= --cached"]),
    (
        "git ls-files",
        Operands::Any,
        &["-o --others --exclude-standard -m --modified -c --cached -d -s --error-unmatch -i -z"],
    ),
    (
        "git rev-parse",
        Operands::Any,
        &["--abbrev-ref --short --verify --show-toplevel --git-dir --git-common-dir
           --is-inside-work-tree --show-prefix"],
    ),
    ("git rev-list", Operands::Any, &["--count --all --reverse --max-count= --first-parent --no-merges"]),
    ("git describe", Operands::Any, &["--tags --always --long --dirty --abbrev= --match= --exact-match --contains"]),
    ("git merge-base", Operands::Any, &["--is-ancestor"]),
    ("git stash list", Operands::None, &["--oneline --date="]),
    ("git stash show", Operands::Any, &["-p --stat --name-only"]),
    ("git worktree list", Operands::None, &["--porcelain"]),
    ("git shortlog", Operands::Any, &["-s -n -e --all --no-merges --since="]),
    ("git cat-file", Operands::Any, &["-p -t -s -e"]),
    ("git reflog show", Operands::Any, &["--oneline --all --date= -n="]),
    ("git reflog", Operands::None, &["--oneline --all --date= -n="]),
    ("git for-each-ref", Operands::Any, &["--format= --sort= --count="]),
    ("git config --get", Operands::Any, &[]),
    ("git ls-remote", Operands::None, &["--heads"]),
    ("grep", Operands::Any, &[GREP]),
    ("egrep", Operands::Any, &[GREP]),
    ("fgrep", Operands::Any, &[GREP]),
    ("base64", Operands::Any, &["-d --decode"]),
    (
        "rg",
        Operands::Any,
        &["-n -i -l -c -w -v -F -S -o -q -H -u -A= -B= -C= -e= -g= -t= -T= -m= --glob= --type=
           --hidden --no-heading --no-ignore --count --line-number --files-with-matches
           --max-count= --context= --color= --json"],
    ),
    ("sort", Operands::Any, &["-r -n -u -h -V -f -s -g -k= -t= --reverse --unique"]),
    ("uniq", Operands::None, &["-c -d -u -i"]),
    ("tree", Operands::Any, &["-a -d -f -L= -I= -P= --dirsfirst --noreport --gitignore"]),
    ("file", Operands::Any, &["-b -i --mime-type"]),
    ("ps", Operands::None, &["-e -f -A -a -p= -u="]),
    ("lsof", Operands::Any, &["-i -n -P -t -p="]),
    ("pgrep", Operands::Any, &["-f -l -a -x"]),
    ("docker ps", Operands::None, &["-a -q --format= --filter="]),
    ("docker logs", Operands::Any, &["--tail= --since= -t"]),
];

pub(super) fn is_read_only(command: &[Word]) -> bool {
    let Some((program, arguments)) = command.split_first() else { return false };
    let program = program.value.as_str();
    if command.iter().any(|word| word.expands || (word.globs && !listed(WITH_GLOBS, program))) {
        return false;
    }
    let values: Vec<&str> = command.iter().map(|word| word.value.as_str()).collect();
    let mut options = values[1..].iter().filter(|value| value.starts_with('-'));
    match values[..] {
        ["cd", ..] => true,
        ["sed", ..] => sed::is_read_only(arguments),
        ["printf", format, ..] => {
            !format.starts_with('-') && format.split('%').skip(1).all(|directive| directive.starts_with('s'))
        }
        ["test", option, operand] => {
            listed("-f -d -e -s -x -r -w -L -n -z", option) && !operand.contains(['$', '`', '['])
        }
        ["date", "-d", when] => !when.starts_with('-'),
        ["git", "reflog", ref rest @ ..] if rest.iter().any(|word| listed("expire delete exists drop", word)) => false,
        // A bare `e` shows each process's environment.
        ["ps", ref rest @ ..] if rest.iter().any(|word| !word.starts_with('-') && word.contains('e')) => false,
        ["lsof", ref rest @ ..] if rest.iter().any(|word| word.contains('@') || word.starts_with("+m")) => false,
        ["date", ref rest @ ..] => rest.iter().all(|word| word.starts_with('+') || listed("-u -R", word)),
        ["jq", ..] => {
            options.all(|option| listed("-e -r -c -s -S -n -j -R --raw-output --compact-output --slurp", option))
                && !values.iter().any(|value| reads_environment(value))
        }
        ["xargs", ref rest @ ..] => is_read_only_when_fed(rest),
        _ if listed(WITH_ANY_OPTION, program) => true,
        _ if listed(WITH_NO_OPTION, program) => options.next().is_none(),
        _ => WHOLE_COMMANDS.contains(&values.join(" ").as_str()) || passes_option_check(&values),
    }
}

/// Whether this program or subcommand needs no rule with some arguments.
pub(in crate::claude_code) fn has_read_only_forms(words: &[&str]) -> bool {
    let starts_with = |command: &str| command.split(' ').eq(words.iter().copied().take(command.split(' ').count()));
    let programs = [WITH_ANY_OPTION, WITH_NO_OPTION, "printf test date jq"];
    words.first().is_some_and(|program| programs.iter().any(|list| listed(list, program)))
        || CHECKED.iter().any(|(command, ..)| starts_with(command))
}

fn reads_environment(filter: &str) -> bool {
    filter.contains(['$', '`']) || filter.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word == "env")
}

fn is_read_only_when_fed(arguments: &[&str]) -> bool {
    let command = &arguments[arguments.iter().take_while(|word| listed("-0 -r", word)).count()..];
    match command {
        ["grep", ..] => passes_option_check(command),
        [program, rest @ ..] => listed("echo wc head tail", program) && !rest.iter().any(|word| looks_expandable(word)),
        [] => false,
    }
}

/// The client does not trust its own quote removal here.
fn looks_expandable(value: &str) -> bool {
    value.contains(['$', '`', '\n'])
        || (value.contains('{') && (value.contains(',') || value.contains("..") || value.contains("@{")))
}

fn passes_option_check(values: &[&str]) -> bool {
    let entry = CHECKED.iter().find_map(|(command, operands, options)| {
        let length = command.split(' ').count();
        command.split(' ').eq(values.iter().copied().take(length)).then(|| (&values[length..], operands, options))
    });
    let Some((arguments, operands, options)) = entry else { return false };
    if arguments.iter().any(|value| looks_expandable(value)) {
        return false;
    }
    let Some(count) = count_operands(values[0], arguments, options) else { return false };
    match operands {
        Operands::Any => true,
        Operands::None => count == 0,
        Operands::Listed => count == 0 || arguments.iter().any(|word| listed("-l --list", word)),
    }
}

/// `None` when an option is not in the lists.
fn count_operands(program: &str, arguments: &[&str], options: &[&str]) -> Option<usize> {
    let known = |option: &str| options.iter().any(|list| listed(list, option));
    let takes_value = |option: &str| known(&format!("{option}="));
    let mut count = 0;
    let mut words = arguments.iter();
    while let Some(&word) = words.next() {
        let letters = word.strip_prefix('-').unwrap_or_default();
        let accepted = if word == "--" {
            return Some(count + words.len());
        } else if letters.is_empty() {
            count += 1;
            true
        } else if let Some((option, value)) = word.split_once('=') {
            option.starts_with("--") && takes_value(option) && is_accepted_value(program, option, value)
        } else if takes_value(word) {
            let is_accepted = |value: &&str| !value.starts_with('-') && is_accepted_value(program, word, value);
            words.next().map_or(listed("--merged --no-merged --contains --color", word), is_accepted)
        } else if is_number(letters) {
            program == "git"
        } else if word.get(2..).is_some_and(is_number) {
            listed("grep rg", program) && takes_value(&word[..2])
        } else {
            known(word) || letters.chars().all(|letter| known(&format!("-{letter}")))
        };
        if !accepted {
            return None;
        }
    }
    Some(count)
}

fn is_accepted_value(program: &str, option: &str, value: &str) -> bool {
    match option {
        // Any other name could be an alias, and `%G` runs the signature checker.
        "--format" | "--pretty" if program == "git" => {
            (value.contains('%') || value.is_empty() || listed("oneline short medium full fuller raw", value))
                && !value.contains("%G")
                && !value.contains("signature")
        }
        "-n" | "-m" | "-A" | "-B" | "-C" | "--max-count" | "--skip" => is_number(value),
        _ => true,
    }
}
