//! The value that follows a secret's name: in an option, an assignment, code, a tag, or a sentence.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::Spans;
use super::names::{self, Announcement};

const QUOTES: [char; 3] = ['"', '\'', '`'];
/// Longer words are data, in which a keyword stands by chance.
const MAX_NAME_BYTES: usize = 128;
/// Bounds the search for a value's end.
const MAX_VALUE_BYTES: usize = 16 << 10;
/// A value is judged by this much of it, and by this much of the text before its name.
const JUDGED_BYTES: usize = 256;
/// What code has in a value's place.
const CODE_WORDS: &str = "string str String bool boolean int number any unknown bytes true false True False null nil \
    None undefined await new async function func yield return";

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// `name=value`, `name: Type = value`
    Equals,
    /// `name: value`
    Colon,
    /// `name: NAME`, and then `value: value`
    Pair,
    /// `name == "value"`, `name("value")`, `"name", "value"`
    Code,
    Space,
}

/// The name of each group is that of a [`Link`], and the first that fits counts.
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    // A line may start with its number, or with a diff's sign.
    let line = r"(?:\r?\n|\\n)(?: *[0-9]+(?:\t|\xE2\x86\x92|[:|-]))?[+-]?";
    let pattern = [
        r#"^(?:\\?["'`])?(?:\[[0-9]*\]|\]|\*\*)?(?:"#,
        &format!(
            r#"(?<pair>(?:,| \{{| type="\w+")?[ \t]*(?:{line}[ \t]*)?(?:\\?["']|-+)?(?i:(?:parameter)?value|default)\\?["']?[ \t]*[:= ])"#
        ),
        r"|(?<code>\)?[ \t]*(?:[=!]==?|(?:\|\||\?\?|or) )|[,(])",
        r"|(?<equals>(?:\??:[ \t]*[&\w][\w&'.<>\[\]|? ]{0,40}? +|: ?(?:str|string)| +(?:string|As String) *|[ \t]*(?:[:?+]|\|\||\?\?)?)=>?|:-| <-)",
        r"|(?<colon>[ \t]*:(?:\*\*| &\w+ | !!\w+ )?)",
        r"|(?<space>(?: is:?| to| +\|)?[ \t])",
        &format!(r")(?:[ \t]|[\\`^]\r?\n)*(?<below>(?:[|>][+-]?|\()?{line}[ \t]*)?"),
    ];
    RegexBuilder::new(&pattern.concat()).unicode(false).build().expect("a valid pattern")
});

/// Looks at the name around `keyword`. Returns the place up to which nothing more is to be found.
pub fn find(text: &str, keyword: usize, secrets: &mut Spans) -> usize {
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let end = keyword + text.as_bytes()[keyword..].iter().take_while(is_part).count();
    let mut start = keyword - text.as_bytes()[..keyword].iter().rev().take_while(is_part).count();
    // The letter of an escape, as in `\nPASS`.
    start += usize::from(start < keyword && text[..start].ends_with('\\') && text[start..].starts_with(['n', 't']));
    let (before, name, after) = (&text[..start], &text[start..end], &text[end..]);
    if name.len() > MAX_NAME_BYTES || !may_lead_to_value(before, name, after) {
        return end;
    }
    // `API key` is one name.
    let is_second_word =
        name.eq_ignore_ascii_case("key") && before.strip_suffix(' ').is_some_and(names::is_kind_of_key);
    let Some(announcement) = is_second_word.then_some(Announcement::Sure).or(names::announcement(name)) else {
        return end;
    };
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(JUDGED_BYTES))..];
    let after = &after[..after.floor_char_boundary(MAX_VALUE_BYTES)];
    let value = tagged(before, after).filter(|value| is_secret(announcement, &after[value.clone()]));
    let whole = |value: Range<usize>| {
        let rest = if value.len() + 4 > JUDGED_BYTES { bare_bytes(&text[end + value.end..]) } else { 0 };
        value.start..value.end + rest
    };
    let value = value.or_else(|| linked(announcement, before, name, after).map(whole));
    let values = value.map_or_else(|| listed(announcement, after), |value| vec![value]);
    secrets.extend(values.iter().map(|value| end + value.start..end + value.end));
    end + values.last().map_or(0, |value| value.end)
}

/// The quoted values of a list, as in `"password": ["value"]`.
fn listed(announcement: Announcement, after: &str) -> Spans {
    let opening = after.trim_start_matches(['\\', '"', '\'', ' ']).strip_prefix([':', '=']);
    let Some(mut rest) = opening.and_then(|rest| rest.trim_start_matches(['>', ' ']).strip_prefix('[')) else {
        return Spans::new();
    };
    let mut values = Spans::new();
    loop {
        rest = rest.trim_start().trim_start_matches("\\n").trim_start();
        let Some((span, true)) = value(rest) else { return values };
        if !rest[span.clone()].starts_with(['$', '{']) && announcement.covers(&rest[span.clone()]) {
            let start = after.len() - rest.len();
            values.push(start + span.start..start + span.end);
        }
        let Some(more) = rest[span.end..].trim_start_matches(['\\', '"', '\'', '`']).strip_prefix(',') else {
            return values;
        };
        rest = more;
    }
}

/// A quick test that spares most prose and code a closer look.
fn may_lead_to_value(before: &str, name: &str, after: &str) -> bool {
    match after.as_bytes() {
        [] | [b'.' | b'/' | b')' | b';' | b'}', ..] | [b':', b':', ..] => false,
        [b' ', next, ..] if next.is_ascii_alphabetic() => {
            let mut words = after[1..after.floor_char_boundary(48)].split_ascii_whitespace();
            let next = words.next().unwrap_or_default();
            name.starts_with('-')
                || is_set(before)
                || !next.bytes().all(|byte| byte.is_ascii_lowercase())
                || matches!(next, "is" | "to" | "string")
        }
        _ => true,
    }
}

/// Whether the name follows a command that takes a name and a value, as `aws configure set` does.
fn is_set(before: &str) -> bool {
    let line = &before[before.ceil_char_boundary(before.len().saturating_sub(64))..];
    let word = line.trim_end_matches(|c: char| !c.is_whitespace()).trim_end_matches(' ');
    let word = word.rsplit(char::is_whitespace).next().unwrap_or_default();
    matches!(word, "set" | "setx" | "setenv" | "ENV" | "-x" | "-gx" | "-Ux" | "#define")
}

fn is_secret(announcement: Announcement, value: &str) -> bool {
    !value.starts_with(['$', '{']) && (announcement == Announcement::Short || announcement.covers(value))
}

/// `<password>value</password>`, `<entry key="password">value</entry>` or `<key>Password</key><string>value</string>`.
fn tagged(before: &str, after: &str) -> Option<Range<usize>> {
    static TAGGED: LazyLock<Regex> = LazyLock::new(|| {
        let opening = r#"(?:["']?(?:\s+[\w:-]+="[^"<>]*")*>(?:\s*<value>)?|</(?i:key|name)>\s*<(?i:string|value)>)"#;
        let pattern = format!(r"^{opening}\s*(?:<!\[CDATA\[(.+?)\]\]>|([^<\s](?:[^<\n]*[^<\s])?))\s*</");
        RegexBuilder::new(&pattern).unicode(false).build().expect("a valid pattern")
    });
    let is_attribute = ["key=\"", "name=\""].iter().any(|start| before.ends_with(start));
    let is_tag = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == ':' || c == '.').ends_with('<');
    let found = (is_tag || is_attribute || after.starts_with("</")).then(|| TAGGED.captures(after.as_bytes()))??;
    found.get(1).or(found.get(2)).map(|value| value.range())
}

fn linked(announcement: Announcement, before: &str, name: &str, after: &str) -> Option<Range<usize>> {
    let found = LINK.captures(after.as_bytes())?;
    let links = [("pair", Link::Pair), ("code", Link::Code), ("equals", Link::Equals), ("colon", Link::Colon)];
    let link = links.iter().find(|(group, _)| found.name(group).is_some()).map_or(Link::Space, |(_, link)| *link);
    let (start, below) = (found[0].len(), found.name("below"));
    let (span, is_quoted) = value(after.get(start..)?)?;
    // The brace closes `${NAME:-value}`.
    let is_default = !is_quoted && before.ends_with("${") && after[start..][span.clone()].ends_with('}');
    let span = span.start..span.end - usize::from(is_default);
    let (text, rest) = (&after[start..][span.clone()], &after[start + span.end..]);
    let (is_option, is_constant) = (name.starts_with('-'), !name.contains(|c: char| c.is_ascii_lowercase()));
    let is_tight = start == 1 && link == Link::Equals;

    let is_doubtful = match link {
        // What follows an empty value is the next name, as a rule.
        _ if below.is_some() && !is_quoted && rest.starts_with(['=', ':']) => return None,
        _ if below.is_some() && !is_quoted && text.contains(['=', ':']) && !text.ends_with('=') => return None,
        _ if below.is_some() && (text.ends_with(':') || rest.get(1..2) == Some(":")) => return None,
        _ if below.is_some() => !(is_quoted && link == Link::Equals),
        Link::Code if !is_quoted => return None,
        Link::Code => {
            !((is_option && !text.starts_with('-')) || (is_constant && before.ends_with(QUOTES) && is_call(before)))
        }
        Link::Space if text.starts_with('-') || (after.starts_with('`') && !is_quoted) => return None,
        Link::Space => {
            let is_sql = name.eq_ignore_ascii_case("password") && after.starts_with(" '") && before.ends_with(' ');
            let is_setting = is_set(before) && (is_constant || name.contains(['_', '-']) || before.ends_with('.'));
            !(is_option || is_setting || (is_sql && is_quoted && !text.contains(' ')))
        }
        Link::Equals | Link::Colon | Link::Pair => false,
    };
    let is_code = !is_quoted && is_code(text, is_tight && is_constant);
    if is_code {
        // A wrapper, as in `Some("value")`.
        let inner = text.find('(')? + 1;
        let (span, is_quoted) = value(&after[start + inner..])?;
        let span = start + inner + span.start..start + inner + span.end;
        return (is_quoted && announcement.covers(&after[span.clone()]) && names::looks_secret(&after[span.clone()]))
            .then_some(span);
    }
    let is_secret = match announcement {
        Announcement::Sure if !is_doubtful => true,
        // `PASS=0` counts tests, `PWD=/home` is a folder, and `--- PASS: TestA1` is a test's name.
        Announcement::Short if link == Link::Colon && is_constant && !is_quoted => false,
        Announcement::Short if !is_doubtful && (is_tight || is_quoted || is_option) => {
            !(text.starts_with(['/', '~'])
                || text.contains([' ', '\\'])
                || text.bytes().all(|byte| byte.is_ascii_digit()))
        }
        Announcement::Likely if !is_doubtful && is_constant && is_long_key(name, text) => true,
        Announcement::Faint | Announcement::Short if is_doubtful && !is_option => false,
        Announcement::Faint if !is_option => announcement.covers(text),
        _ => names::looks_secret(text),
    };
    // In a `.env` file, these signs are a part of the value, unless another assignment follows.
    let more = rest.strip_prefix([',', '&']).filter(|_| is_tight && is_constant && !is_quoted);
    let more = more.map(|more| &more[..bare_bytes(more)]).filter(|more| !more.is_empty() && !more.contains('='));
    is_secret.then(|| start + span.start..start + span.end + more.map_or(0, |more| more.len() + 1))
}

/// Whether the name is the first argument of a call, as in `setenv("NAME", "value")`.
fn is_call(before: &str) -> bool {
    before.trim_end_matches(QUOTES).trim_end_matches('\\').ends_with('(')
}

fn is_long_key(name: &str, value: &str) -> bool {
    let is_part = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=._-".contains(&byte);
    (name.ends_with("_KEY") || name.ends_with("_AUTH")) && value.len() >= 16 && value.bytes().all(is_part)
}

/// Whether a bare value is a type, a keyword or a call. That of a shell variable may hold anything.
fn is_code(value: &str, is_shell: bool) -> bool {
    let callee = value.split_once(['(', '[', '<']).map(|(callee, _)| callee);
    let is_callee = |callee: &str| callee.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.:".contains(&byte));
    CODE_WORDS.split(' ').any(|word| word == value) || (!is_shell && callee.is_some_and(is_callee))
}

fn bare_bytes(text: &str) -> usize {
    text.find(|c: char| c.is_whitespace() || "\"'`,;&|)\\".contains(c)).unwrap_or(text.len())
}

/// The quoted or bare value at the start of a text, and whether it is quoted. One that names a variable is none.
fn value(text: &str) -> Option<(Range<usize>, bool)> {
    let prefix =
        usize::from(matches!(text.as_bytes(), [b'b' | b'r' | b'u' | b'f' | b'@' | b'$' | b'N', b'"' | b'\'', ..]));
    let quotes = ["\"\"\"", "'''", "\\\"", "\"", "'", "`"];
    let Some(quote) = quotes.into_iter().find(|quote| text[prefix..].starts_with(quote)) else {
        let end = bare_bytes(&text[..text.floor_char_boundary(JUDGED_BYTES)]);
        return (end > 0 && !text.starts_with(['$', '=', '<', '>', '(', '[', '{'])).then_some((0..end, false));
    };
    let start = prefix + quote.len();
    let (inside, mut end) = (&text.as_bytes()[start..], 0);
    while !inside.get(end..)?.starts_with(quote.as_bytes()) {
        match inside.get(end) {
            Some(b'\n') if quote.len() < 3 => return None,
            Some(b'\\') if quote == "\"" => end += 2,
            Some(_) => end += 1,
            // It was cut short, or is too long to read to its end.
            None if inside.contains(&b' ') => return None,
            None => break,
        }
    }
    let inside = &text[start..start + end];
    let is_variable = (inside.starts_with('$') && quote != "'") || inside.starts_with("${") || inside.starts_with("{{");
    (end > 0 && !is_variable).then_some((start..start + end, true))
}
