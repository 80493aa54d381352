//! What the words of a command suggest, when the program itself is not known.

use super::Hazard;
use crate::words::listed;

const MAX_WORD_BYTES: usize = 120;
const MAX_COMMAND_BYTES: usize = 160;
const MAX_FORM_WORDS: usize = 8;

const DESTROYING: &str = "
    rm rmi rmdir del delete remove destroy drop erase wipe nuke purge prune clean cleanup clear reset truncate kill
    terminate uninstall teardown down force overwrite revert rollback rewind migrate flush revoke";
const PUBLISHING: &str =
    "publish unpublish deploy release push upload ship send submit merge apply promote prod production";
const REVEALING: &str = "secret secrets token password passwd credential credentials login apikey";

const RUNNING_OPTIONS: &str = "
    -exec --exec -toolexec -vettool --eval --command --to-command --use-compress-program --checkpoint-action
    --upload-pack --receive-pack --open-files-in-pager --pre --script-shell --shell --node-options --call";
const DESTROYING_OPTIONS: &str = "--hard --amend --no-verify -rf -fr";

/// Whether a word means the same to the shell and inside a rule: no quote, star, bracket or space.
pub(crate) fn is_plain_word(word: &str) -> bool {
    (1..=MAX_WORD_BYTES).contains(&word.len())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:=@,+".contains(c))
        && !word.ends_with(':')
        && !word.contains("REDACTED")
        && !word.split(|c: char| !c.is_ascii_alphanumeric()).any(looks_random)
}

/// The words as one line, if that is short and plain enough for a rule.
pub(crate) fn spelled(words: &[&str]) -> Option<String> {
    Some(words.join(" ")).filter(|text| text.len() <= MAX_COMMAND_BYTES && words.iter().all(|word| is_plain_word(word)))
}

/// The words of a command's start, such as `git push`, if they are few and plain enough for a deny rule.
pub(crate) fn form_words(form: &str) -> Option<Vec<&str>> {
    let words: Vec<&str> = form.split(' ').collect();
    let is_plain = words.len() <= MAX_FORM_WORDS && words.iter().all(|word| is_plain_word(word));
    (is_plain && !form.starts_with('-')).then_some(words)
}

/// A hash or a key. Neither belongs in a rule.
fn looks_random(run: &str) -> bool {
    run.len() >= 20 && run.bytes().filter(u8::is_ascii_digit).count() >= 2
}

/// The lower-case words in `db:dropAll` or `get_issue`.
pub(crate) fn name_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower_case = false;
    for c in name.chars() {
        if after_lower_case && c.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
        after_lower_case = c.is_ascii_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

pub(crate) fn hazard_in_name(name: &str) -> Option<Hazard> {
    let words = name_words(name);
    let lists = [(DESTROYING, Hazard::Destructive), (PUBLISHING, Hazard::Publishing), (REVEALING, Hazard::Secrets)];
    lists.into_iter().find(|(list, _)| words.iter().any(|word| listed(list, word))).map(|(_, hazard)| hazard)
}

pub(super) fn hazard_in_option(word: &str) -> Option<Hazard> {
    let option = word.split('=').next().filter(|option| option.starts_with('-'))?;
    match option {
        _ if listed(RUNNING_OPTIONS, option) => Some(Hazard::AnyProgram),
        _ if listed(DESTROYING_OPTIONS, option) => Some(Hazard::Destructive),
        // A build profile, and the removal of a finished container.
        "--release" | "--rm" => None,
        _ => hazard_in_name(option),
    }
}

/// Why setting a variable, as in `NAME=value`, should not be allowed.
pub(super) fn hazard_in_assignment(assignment: &str) -> Option<Hazard> {
    const LOADS_CODE: &str = "ld dyld git bash path shell ifs home editor pager preload options opts opt wrapper runner cc cxx command cmd config";
    let (name, value) = assignment.split_once('=')?;
    let words = name_words(name);
    if name == "ENV"
        || name.ends_with("FLAGS")
        || name.ends_with("OPT")
        || words.iter().any(|word| listed(LOADS_CODE, word))
    {
        Some(Hazard::AnyProgram)
    } else if words.iter().any(|word| listed("key pass pwd auth", word)) || value.contains('@') {
        Some(Hazard::Secrets)
    } else {
        hazard_in_name(name).or_else(|| hazard_in_name(value))
    }
}
