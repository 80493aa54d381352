//! The paths that the client finds in the arguments of programs that it knows.

use super::sed;
use super::word::Word;
use crate::claude_code::judge::Access;
use crate::words::{base_name, listed};

const READERS: &str = "
    cat head tail wc ls stat file diff cmp comm uniq nl tac rev od hexdump strings base64 fold fmt
    expand unexpand md5sum sha1sum sha256sum sha512sum cksum pr tsort numfmt cd pushd";
pub(super) const WRITERS: &str = "mkdir touch rm rmdir mv cp tee";

const SEARCH_VALUE_OPTIONS: &str = "-A -B -C -m --include --exclude --exclude-dir --max-count";
const FIND_PATH_TESTS: &str = "-H -L -P -- -f -files0-from
    -anewer -cnewer -mnewer -samefile -path -ipath -wholename -iwholename -lname -ilname";

#[derive(Debug, Clone)]
pub(super) struct Files {
    pub paths: Vec<Word>,
    pub access: Access,
    /// Words that the client may or may not take for paths.
    pub possible: Vec<(Word, Access)>,
}

pub(super) fn named_by(command: &[Word]) -> Files {
    let none = Files { paths: Vec::new(), access: Access::Read, possible: Vec::new() };
    let Some((program, arguments)) = command.split_first() else { return none };
    let reading = |arguments, value_options| operands(arguments, value_options, Access::Read);
    let writing = || operands(arguments, "", Access::Write);
    let has_letter = |letter| arguments.iter().any(|word| word.short_options().contains(letter));
    let has_option =
        |options| arguments.iter().filter_map(|it| it.value.split('=').next()).any(|it| listed(options, it));
    match program.value.as_str() {
        "grep" | "egrep" | "fgrep" => after_script(arguments, SEARCH_VALUE_OPTIONS, Access::Read),
        "rg" => after_script(arguments, &format!("{SEARCH_VALUE_OPTIONS} -g -t -T --glob --type"), Access::Read),
        "awk" | "gawk" | "mawk" | "nawk" if has_option("-E --source --exec") => reading(arguments, "-F -v"),
        "awk" | "gawk" | "mawk" | "nawk" => after_script(arguments, "-F -v", Access::Read),
        "jq" if has_letter('f') || has_option("--from-file") => reading(arguments, ""),
        "jq" => reading(arguments, "").without_first(),
        "tr" if has_letter('d') || has_option("--delete") => reading(arguments, "").without_first(),
        "tr" => reading(arguments, "").without_first().without_first(),
        "sed" if sed::is_read_only(arguments) && !arguments.iter().any(|word| word.globs) => {
            after_script(arguments, "", Access::Read)
        }
        "sed" => after_script(arguments, "", Access::Write),
        "cut" | "paste" => reading(arguments, "-d"),
        "sort" => reading(arguments, "-t"),
        "column" => reading(arguments, "-s"),
        "ls" => reading(arguments, "--hide"),
        "find" => Files { paths: named_by_find(arguments), ..none },
        "git" => named_by_git(arguments).unwrap_or(none),
        "tee" => {
            let mut files = writing();
            files.paths.retain(|path| path.value != "/dev/null");
            files
        }
        program if listed(READERS, program) => reading(arguments, ""),
        program if listed(WRITERS, program) || listed("rm rmdir", base_name(program)) => writing(),
        _ => none,
    }
}

impl Files {
    fn without_first(mut self) -> Self {
        self.paths.drain(..self.paths.len().min(1));
        self
    }
}

/// The words that are not options, and the values attached to options. `value_options` take something else than a path.
fn operands(arguments: &[Word], value_options: &str, access: Access) -> Files {
    let (mut paths, mut attached) = (Vec::new(), Vec::new());
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        if word.value == "--" {
            paths.extend(words.by_ref().cloned());
        } else if listed(value_options, &word.value) {
            words.next();
        } else if word.is_option() {
            let values = attached_values(word, value_options);
            attached.extend(values.into_iter().map(|value| Word { value: value.to_owned(), ..word.clone() }));
        } else {
            paths.push(word.clone());
        }
    }
    let (outside, others): (Vec<_>, Vec<_>) =
        attached.into_iter().partition(|word| word.value.starts_with(['/', '~']) || word.value.starts_with(".."));
    paths.extend(outside);
    Files { paths, access, possible: others.into_iter().map(|word| (word, access)).collect() }
}

/// In `-abc` any letter could be the option that takes the rest.
fn attached_values<'a>(option: &'a Word, value_options: &str) -> Vec<&'a str> {
    const MAX_LETTERS: usize = 8;
    if option.value.starts_with("--") {
        let pair = option.value.split_once('=').filter(|(name, _)| !listed(value_options, name));
        return pair.map(|(_, value)| value).into_iter().collect();
    }
    let letters = option.short_options().char_indices().take(MAX_LETTERS);
    let free = letters.take_while(|(_, letter)| !listed(value_options, &format!("-{letter}")));
    free.map(|(at, _)| &option.value[at + 2..]).filter(|value| !value.is_empty()).collect()
}

/// The operands of a program whose first one is a pattern or script, unless an option gives that.
fn after_script(arguments: &[Word], value_options: &str, access: Access) -> Files {
    let gives_script = |word: &Word| {
        word.short_options().contains(['e', 'f'])
            || word.value.split('=').next().is_some_and(|name| listed("--regexp --file --expression --files", name))
    };
    let mut files = operands(arguments, &format!("{value_options} -e --regexp --expression"), access);
    if arguments.iter().any(gives_script) {
        return files;
    }
    // What seems to be the pattern may be the value of an option such as `--exclude-from`.
    let takes_file = |word: &Word| word.is_option() && (word.value.ends_with("-from") || word.value.ends_with("-file"));
    if arguments.iter().any(takes_file) {
        files.possible.extend(files.paths.first().map(|word| (word.clone(), access)));
    }
    files.without_first()
}

fn named_by_git(mut arguments: &[Word]) -> Option<Files> {
    let mut folder = None;
    while let Some(option) = arguments.first().filter(|word| word.is_option()) {
        folder = arguments.get(1).filter(|_| option.value == "-C").or(folder);
        arguments = arguments.get(if listed("-C -c", &option.value) { 2 } else { 1 }..)?;
    }
    let (subcommand, rest) = arguments.split_first()?;
    let mut files = match subcommand.value.as_str() {
        "diff" => operands(rest, "", Access::Read),
        "grep" => after_script(rest, SEARCH_VALUE_OPTIONS, Access::Read),
        _ => return None,
    };
    if let Some(folder) = folder {
        let below = |path: &Word| Word { value: format!("{}/{}", folder.value, path.value), ..folder.clone() };
        let relative = files.paths.iter().filter(|path| !path.value.starts_with('/'));
        let further: Vec<_> = relative.map(below).chain([folder.clone()]).collect();
        files.paths.extend(further);
    }
    Some(files)
}

/// The starting points, any other word that belongs to no test, and the values of the tests that take a path.
fn named_by_find(arguments: &[Word]) -> Vec<Word> {
    let takes_other_value = |test: &Word| {
        test.is_option()
            && !listed(FIND_PATH_TESTS, &test.value)
            && !["-newer", "-O"].iter().any(|it| test.value.starts_with(it))
    };
    // What follows `-exec` is a command.
    let end = arguments.iter().position(|word| listed("-exec -execdir -ok -okdir", &word.value));
    let words = &arguments[..end.unwrap_or(arguments.len())];
    let is_path = |&(at, word): &(usize, &Word)| {
        !word.is_option() && !listed("( ) !", &word.value) && !words[..at].last().is_some_and(takes_other_value)
    };
    words.iter().enumerate().filter(is_path).map(|(_, word)| word.clone()).collect()
}
