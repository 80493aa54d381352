//! The paths that the client finds in the arguments of programs that it knows.

use super::sed;
use super::word::Word;
use crate::claude_code::judge::Access;
use crate::words::listed;

const READERS: &str = "
    cat head tail wc ls stat file diff cmp comm uniq nl tac rev od hexdump strings base64 fold fmt
    expand unexpand md5sum sha1sum sha256sum sha512sum cksum pr tsort";
pub(super) const WRITERS: &str = "mkdir touch rm rmdir mv cp tee";

const SEARCH_VALUE_OPTIONS: &str = "-A -B -C -m --include --exclude --exclude-dir --max-count";

#[derive(Debug, Clone)]
pub(super) struct Files {
    pub paths: Vec<Word>,
    pub access: Access,
}

pub(super) fn named_by(command: &[Word]) -> Files {
    let reading = |paths| Files { paths, access: Access::Read };
    let Some((program, arguments)) = command.split_first() else { return reading(Vec::new()) };
    match program.value.as_str() {
        "grep" | "egrep" | "fgrep" => reading(after_script(arguments, SEARCH_VALUE_OPTIONS)),
        "rg" => reading(after_script(arguments, &format!("{SEARCH_VALUE_OPTIONS} -g -t -T --glob --type"))),
        "awk" => reading(after_script(arguments, "-F -v")),
        "jq" => reading(operands(arguments, "").into_iter().skip(1).collect()),
        "sed" if sed::is_read_only(arguments) => reading(after_script(arguments, "")),
        "sed" => Files { paths: after_script(arguments, ""), access: Access::Write },
        "cut" | "paste" => reading(operands(arguments, "-d")),
        "sort" => reading(operands(arguments, "-t")),
        "column" => reading(operands(arguments, "-s")),
        "find" => reading(find_roots(arguments)),
        "git" if arguments.first().is_some_and(|word| word.value == "diff") => reading(operands(&arguments[1..], "")),
        "git" if arguments.first().is_some_and(|word| word.value == "grep") => {
            reading(after_script(&arguments[1..], SEARCH_VALUE_OPTIONS))
        }
        program if listed(READERS, program) => reading(operands(arguments, "")),
        program if listed(WRITERS, program) => Files { paths: operands(arguments, ""), access: Access::Write },
        _ => reading(Vec::new()),
    }
}

/// The words that are not options. The value of `--option=/path` counts as one.
fn operands(arguments: &[Word], value_options: &str) -> Vec<Word> {
    let mut found = Vec::new();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        if word.value == "--" {
            found.extend(words.by_ref().cloned());
        } else if listed(value_options, &word.value) {
            words.next();
        } else if !word.is_option() {
            found.push(word.clone());
        } else if let Some((_, value)) = word.value.split_once('=')
            && (value.starts_with(['/', '~']) || value.starts_with(".."))
        {
            found.push(Word { value: value.to_owned(), ..word.clone() });
        }
    }
    found
}

/// The operands of a program whose first one is a pattern or script, unless an option gives that.
fn after_script(arguments: &[Word], value_options: &str) -> Vec<Word> {
    let gives_script = |word: &Word| {
        ["-e", "-f", "--regexp", "--file", "--expression"].iter().any(|option| word.value.starts_with(option))
            && !word.value.starts_with("--files-with")
    };
    let paths = operands(arguments, &format!("{value_options} -e --regexp --expression"));
    paths.into_iter().skip(usize::from(!arguments.iter().any(gives_script))).collect()
}

fn find_roots(arguments: &[Word]) -> Vec<Word> {
    let roots = arguments
        .iter()
        .skip_while(|word| listed("-H -L -P", &word.value))
        .take_while(|word| !word.is_option() && !listed("( !", &word.value));
    let references = arguments.windows(2).filter(|pair| listed("-newer -anewer -cnewer -samefile", &pair[0].value));
    roots.chain(references.map(|pair| &pair[1])).cloned().collect()
}
