//! Whether a name, such as `DB_PASSWORD` or `apiKey`, announces a secret, and which values it covers.

/// Every name that announces a secret holds one of these.
pub const KEYWORDS: &str = "secret token pass pwd psw psk _pw _pat key cred auth";

/// A word that ends in one of these is a secret's name, as `PGPASSWORD` is.
const SECRETS: &[&str] =
    &["secret", "token", "password", "passwd", "passphrase", "passcode", "credential", "credentials"];
/// The keys that are secret, whether written as one word or two.
const SECRET_KEYS: &[&str] =
    &["api", "access", "account", "auth", "client", "encryption", "license", "master", "private", "secret", "signing"];
/// These mean a password in a longer name, and often something else when alone.
const SHORT: &[&str] = &["pass", "pwd", "psw", "pw"];
const OTHER_PASSWORDS: &[&str] = &["storepass", "keypass", "requirepass", "masterauth", "psk"];
/// These name a secret about as often as not.
const VAGUE: &[&str] = &["key", "keys", "auth", "creds", "pat", "secrets", "tokens", "passwords"];
#[rustfmt::skip]
const OTHER_KEYS: &[&str] = &[
    "cache", "primary", "foreign", "sort", "partition", "public", "pub", "publishable", "row", "idempotency", "map",
    "object", "s3", "host", "hash", "dedup", "dedupe", "group", "index", "unique", "storage",
];
/// After a secret's name, these say which one it is.
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "prod", "production", "dev", "development", "staging", "stage", "test", "live", "local", "qa", "ci", "old", "new",
    "backup", "value", "data", "base", "base64", "b64", "hex", "raw", "plain", "str", "string",
];
/// After a secret's name, these say that the value is about the secret, and is not it.
#[rustfmt::skip]
const ABOUT: &[&str] = &[
    "file", "files", "path", "dir", "url", "uri", "endpoint", "name", "names", "id", "ids", "arn", "ref", "type",
    "kind", "count", "counts", "usage", "limit", "budget", "size", "length", "len", "ttl", "expiry", "expires",
    "expiration", "at", "timeout", "lifetime", "header", "field", "prefix", "pattern", "regex", "env", "var", "stdin",
    "label", "error", "format", "version", "method", "provider", "mode", "enabled", "required", "policy", "user",
    "username", "email", "host",
];

/// How surely a name says that its value is a secret.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub enum Announcement {
    /// `key`: only a long, random value is one.
    Faint,
    /// `STRIPE_KEY`, `token_for_ci`: a value that looks like a secret is one.
    Likely,
    /// `pass`: as `Likely` in prose and in tests' output, and as `Sure` in an assignment.
    Short,
    Sure,
}

fn is_among(list: &[&str], word: &str) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

fn strip_ending<'a>(word: &'a str, ending: &str) -> Option<&'a str> {
    let (start, end) = word.split_at_checked(word.len().checked_sub(ending.len())?)?;
    end.eq_ignore_ascii_case(ending).then_some(start)
}

fn ends_in(list: &[&str], word: &str) -> bool {
    list.iter().any(|ending| strip_ending(word, ending).is_some())
}

/// The words of a name in any style, without its numbers.
fn words(name: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for part in name.split(|c: char| !c.is_ascii_alphanumeric()) {
        let (bytes, mut start) = (part.as_bytes(), 0);
        for at in 1..bytes.len() {
            let is_capitalized = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            if bytes[at].is_ascii_uppercase() && (bytes[at - 1].is_ascii_lowercase() || is_capitalized) {
                words.push(&part[start..at]);
                start = at;
            }
        }
        words.push(&part[start..]);
    }
    for word in &mut words {
        if !is_among(&["base64", "b64", "s3"], word) {
            *word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

pub fn announcement(name: &str) -> Option<Announcement> {
    let (words, is_constant) = (words(name), !name.contains(|c: char| c.is_ascii_lowercase()));
    let (at, own) = (0..words.len()).rev().find_map(|at| Some((at, of_word(&words[..at], words[at], is_constant)?)))?;
    let rest = &words[at + 1..];
    if rest.iter().all(|word| is_among(QUALIFIERS, word)) {
        // `tokenData` and `passTest` are seldom secrets.
        Some(if rest.is_empty() || is_constant || own < Announcement::Short { own } else { Announcement::Likely })
    } else if own != Announcement::Sure || rest.last().is_some_and(|word| is_among(ABOUT, word)) {
        None
    } else {
        Some(Announcement::Likely)
    }
}

/// For structured data, in which a value has no quotes or other signs to judge it by.
pub fn field_holds_secret(name: &str, value: &str) -> bool {
    ends_in(&["authorization", "cookie"], name)
        || announcement(name).is_some_and(|it| it == Announcement::Short || it.covers(value))
}

/// Whether a text ends in a word that makes a `key` after it a secret.
pub fn is_kind_of_key(text: &str) -> bool {
    ends_in(SECRET_KEYS, text)
}

fn of_word(before: &[&str], word: &str, is_constant: bool) -> Option<Announcement> {
    let previous = before.last().copied().unwrap_or_default();
    let kind_of_key = strip_ending(word, "key").map(|start| if start.is_empty() { previous } else { start });
    if ends_in(SECRETS, word)
        || kind_of_key.is_some_and(|kind| ends_in(SECRET_KEYS, kind))
        || is_among(OTHER_PASSWORDS, word)
    {
        Some(Announcement::Sure)
    } else if is_among(SHORT, word) || is_among(&["dbpass", "dbpwd"], word) {
        Some(if before.is_empty() { Announcement::Short } else { Announcement::Sure })
    } else if !is_among(VAGUE, word) || is_among(OTHER_KEYS, previous) {
        None
    } else if is_constant
        || (!before.is_empty() && is_among(&["key", "auth"], word))
        || is_among(&["auth", "creds"], word)
    {
        Some(Announcement::Likely)
    } else {
        Some(Announcement::Faint)
    }
}

impl Announcement {
    pub fn covers(self, value: &str) -> bool {
        match self {
            Self::Sure => !value.is_empty(),
            Self::Short | Self::Likely => looks_secret(value),
            Self::Faint => {
                value.len() >= 20
                    && !value.contains(':')
                    && looks_secret(value)
                    && value.contains(|c: char| c.is_ascii_uppercase())
            }
        }
    }
}

/// One word that mixes letters and digits, or is long and random, and is no path, file, constant or code.
pub fn looks_secret(value: &str) -> bool {
    let count = |is_of_kind: fn(&u8) -> bool| value.bytes().filter(is_of_kind).count();
    let (lower, upper, digits) =
        (count(u8::is_ascii_lowercase), count(u8::is_ascii_uppercase), count(u8::is_ascii_digit));
    let is_mixed = (digits > 0 && lower + upper > 0) || (value.len() >= 16 && lower.min(upper) * 3 >= value.len());
    let is_file = value.rsplit_once('.').is_some_and(|(_, end)| {
        let end = end.split(':').next().unwrap_or_default();
        (1..=4).contains(&end.len()) && end.bytes().all(|byte| byte.is_ascii_lowercase())
    });
    let is_path = value.starts_with(['/', '.', '~'])
        || value.contains("://")
        || (value.contains('/') && (upper == 0 || value.contains('_')));
    let is_constant = lower == 0 && value.contains('_');
    let is_code = value.contains([' ', '\t', '\n', '(', '[', '{', '<', '`']) || value.starts_with(['$', '%', '-']);
    value.len() >= 7 && value.is_ascii() && is_mixed && !(is_file || is_path || is_constant || is_code)
}
