//! Splits the commonest lines, which need no parser: literal words, joined by operators. The parser takes many times
//! as long, and a test holds the two to the same answers.

use crate::split::SimpleCommand;
use crate::syntax::unquote;

const MAX_BYTES: usize = 4096;
/// The grammar knows these, and they may start something other than a simple command.
const KEYWORDS: [&str; 22] = [
    "case", "declare", "do", "done", "elif", "else", "esac", "export", "fi", "for", "function", "if", "in", "local",
    "readonly", "select", "then", "typeset", "unset", "unsetenv", "until", "while",
];
/// Redirections that leave no trace in a [`SimpleCommand`].
const DISCARDS: [&str; 3] = ["2>&1", "2>/dev/null", ">/dev/null"];

/// None for any other line, valid or not.
pub(crate) fn split(line: &str) -> Option<Vec<SimpleCommand>> {
    let mut rest = Some(line).filter(|line| line.len() <= MAX_BYTES)?;
    let (mut commands, mut joined_by) = (Vec::new(), None);
    loop {
        let words = command(&mut rest)?;
        commands.push(SimpleCommand { words, joined_by, ..SimpleCommand::default() });
        if rest.is_empty() {
            return Some(commands);
        }
        let operator = ["&&", "||", "|", ";"].into_iter().find(|operator| rest.starts_with(operator))?;
        (joined_by, rest) = (Some(operator), rest[operator.len()..].strip_prefix(' ')?);
    }
}

/// Takes the words up to an operator, or the end.
fn command(rest: &mut &str) -> Option<Vec<String>> {
    let program = word(rest).filter(|it| !KEYWORDS.contains(it))?;
    let is_name = program.starts_with(|c: char| c.is_ascii_alphabetic() || c == '.' || c == '/')
        && program.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-./".contains(&byte));
    let (mut words, mut is_redirected) = (is_name.then(|| vec![program.to_owned()])?, false);
    while let Some(next) = rest.strip_prefix(' ') {
        *rest = next;
        if rest.starts_with(['&', '|']) {
            return Some(words);
        } else if let Some(next) = DISCARDS.iter().find_map(|discard| rest.strip_prefix(discard)) {
            (*rest, is_redirected) = (next, true);
        } else {
            words.push(unquote(word(rest).filter(|_| !is_redirected)?)?);
        }
    }
    (rest.is_empty() || rest.starts_with(';')).then_some(words)
}

/// Takes a word of harmless characters and of quotes in which nothing expands.
fn word<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let (bytes, mut at) = (rest.as_bytes(), 0);
    loop {
        at += match bytes.get(at) {
            None | Some(b' ' | b';') => break,
            Some(b'\'') => rest[at + 1..].find('\'')? + 2,
            Some(b'"') => quoted_length(&bytes[at..])?,
            Some(b'=') if at > 0 => 1,
            Some(byte) if byte.is_ascii_alphanumeric() || b"_-./,:*~".contains(byte) => 1,
            Some(_) => return None,
        };
    }
    let word;
    (word, *rest) = rest.split_at(at);
    // The grammar may take a dash, alone or before anything but an option's name, for something else.
    let is_odd = word.is_empty()
        || word.strip_prefix('-').is_some_and(|it| !it.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '-'));
    (!is_odd).then_some(word)
}

fn quoted_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += match bytes[at..] {
            [b'"', ..] => return Some(at + 1),
            [b'\\', b'!'..=b'~', ..] => 2,
            [] | [b'$' | b'`' | b'\\' | ..b' ', ..] => return None,
            _ => 1,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::split::parsed;

    #[test]
    fn it_agrees_with_the_parser() {
        let programs = ["git", "./a.sh", ".", "a-b", "time", "test", "do", "in", "a=b", "x1", "/"];
        let joints = [" ", " ", " ", " ", "", "", " 2>&1", " 2>/dev/null", " >/dev/null"];
        let parts: Vec<_> = concat!(
            r#"a b -f -n -- - --x= = 1 2 -3 0x1 . .. ./... , : * ~ _ in do esac fi ''  'a;b' '"' '\' '$x' "" "'" "#,
            r##""#" "é" "\"" "\\" "a\|b" "\$" "(" "{a}" "!" "-f" "&&" "<<" $x # \ ( {"##
        )
        .split_whitespace()
        .chain(["\" \"", "\" # a \"", "'a\nb'", "\n"])
        .collect();
        let (mut random, mut plain) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..30_000 {
            let mut line = String::new();
            for index in 0..random.usize(1..5) {
                line += if index == 0 { "" } else { random.choice([" && ", " || ", " | ", " | ", "; "]).unwrap() };
                line += random.choice(programs).unwrap();
                for _ in 0..random.usize(..5) {
                    let joint = random.choice(joints).unwrap();
                    line.extend([joint, if joint.len() > 1 { "" } else { random.choice(&parts).unwrap() }]);
                    line.extend(
                        (0..random.usize(..8) / 3)
                            .map(|_| random.choice(b"aZx029_-./,:*~=").map_or(' ', |&it| it.into())),
                    );
                }
            }
            if let Some(commands) = split(&line) {
                assert_eq!(Some(commands), parsed(&line), "{line}");
                plain += 1;
            }
        }
        assert!(plain > 1000, "{plain}");
    }
}
