//! Replaces secrets with a marker, before any text is cut, hashed or stored.
//!
//! One pass over a text looks for keywords. Only where one stands is the text looked at more closely,
//! and a pattern is compiled when it is first needed.

mod escapes;
mod keywords;
mod labelled;
mod names;
mod phrases;
#[cfg(test)]
mod tests;
mod tokens;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use failstream_model::{REDACTED, digest};
use regex::Regex;
use serde_json::Value;

use self::escapes::Unescaped;
use self::keywords::Keywords;
use crate::Error;

/// A text may be encoded again, as a URL within a URL is.
const MAX_ENCODINGS: usize = 3;

type Spans = Vec<Range<usize>>;

/// What a keyword may be a part of.
#[derive(Clone, Copy)]
enum Lead {
    Name,
    Phrase(usize),
    Token(usize),
}

static KEYWORDS: LazyLock<Keywords<Lead>> = LazyLock::new(|| {
    let names = names::KEYWORDS.split(' ').map(|word| (word, Lead::Name));
    let phrases = phrases::keywords().map(|(word, index)| (word, Lead::Phrase(index)));
    Keywords::new(names.chain(phrases).chain(tokens::keywords().map(|(word, index)| (word, Lead::Token(index)))))
});

#[derive(Debug, Default)]
pub struct Redactor {
    user: Vec<Regex>,
}

impl Redactor {
    pub fn new(user_patterns: &[String]) -> Result<Self, Error> {
        let compile = |pattern: &String| {
            let refusal = |reason: String| Error::Pattern { pattern: pattern.clone(), reason };
            match Regex::new(pattern) {
                Ok(regex) if regex.is_match("") => Err(refusal("it matches empty text".into())),
                compiled => compiled.map_err(|error| refusal(error.to_string())),
            }
        };
        Ok(Self { user: user_patterns.iter().map(compile).collect::<Result<_, _>>()? })
    }

    pub fn user_patterns(&self) -> Vec<&str> {
        self.user.iter().map(Regex::as_str).collect()
    }

    /// Tells rows that were redacted with these patterns from other rows. None without patterns.
    pub(crate) fn digest(&self) -> Option<String> {
        (!self.user.is_empty()).then(|| format!("{:x}", digest(&self.user_patterns().join("\0"))))
    }

    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        // All patterns see the original, so that one's marker cannot hide a secret from another.
        let mut secrets = match Unescaped::uncoloured(text) {
            Some(plain) => self.secrets_behind(&plain, MAX_ENCODINGS),
            None => self.secrets(text, MAX_ENCODINGS),
        };
        if secrets.is_empty() {
            return Cow::Borrowed(text);
        }
        secrets.sort_by_key(|secret| secret.start);
        let (mut redacted, mut done) = (String::with_capacity(text.len()), 0);
        for secret in secrets {
            if secret.start >= done {
                redacted.push_str(&text[done..secret.start]);
                redacted.push_str(REDACTED);
            }
            done = done.max(secret.end);
        }
        redacted.push_str(&text[done..]);
        Cow::Owned(redacted)
    }

    fn secrets_behind(&self, plain: &Unescaped, encodings: usize) -> Spans {
        self.secrets(&plain.text, encodings).into_iter().map(|secret| plain.original(secret)).collect()
    }

    /// Looks at the text as it stands, and then decoded: an encoded `&` may end a secret, or be a part of one.
    fn secrets(&self, text: &str, encodings: usize) -> Spans {
        let (mut secrets, mut named_until, mut phrases_tried) = (Spans::new(), 0, 0_u64);
        let mut tokens = tokens::Search::default();
        KEYWORDS.find(text, |start, lead| match lead {
            Lead::Name if start >= named_until => named_until = labelled::find(text, start, &mut secrets),
            Lead::Phrase(index) if phrases_tried & (1 << index) == 0 => {
                phrases_tried |= 1 << index;
                phrases::find(index, text, &mut secrets);
            }
            Lead::Token(index) => tokens.find(index, text, start, &mut secrets),
            Lead::Name | Lead::Phrase(_) => {}
        });
        for pattern in &self.user {
            secrets.extend(pattern.find_iter(text).map(|secret| secret.range()));
        }
        if let Some(decoded) = (encodings > 0).then(|| Unescaped::decoded(text)).flatten() {
            secrets.extend(self.secrets_behind(&decoded, encodings - 1));
        }
        secrets.retain(|secret| !secret.is_empty());
        secrets
    }

    pub(crate) fn redact_in_place(&self, text: &mut String) {
        if let Cow::Owned(redacted) = self.redact(text) {
            *text = redacted;
        }
    }

    /// Redacts each string on its own, since JSON's escapes would hide shapes from the patterns.
    pub(crate) fn redact_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.redact_in_place(text),
            Value::Array(items) => {
                let mut option: Option<String> = None;
                for item in items {
                    let next = item.as_str().filter(|word| word.starts_with('-') && !word.contains([' ', '=']));
                    let next = next.map(str::to_owned);
                    self.redact_field(option.as_deref().filter(|_| next.is_none()), item);
                    option = next;
                }
            }
            Value::Object(fields) => {
                // A pair such as `{"name": "API_KEY", "value": "…"}`.
                let named =
                    fields.iter().find(|(key, _)| ["name", "key"].iter().any(|it| key.eq_ignore_ascii_case(it)));
                let name = named.and_then(|(_, name)| name.as_str()).map(str::to_owned);
                let mut has_secret_key = false;
                for (key, field) in fields.iter_mut() {
                    let label = name.as_deref().filter(|_| key.eq_ignore_ascii_case("value")).unwrap_or(key);
                    self.redact_field(Some(label), field);
                    has_secret_key |= matches!(self.redact(key), Cow::Owned(_));
                }
                if has_secret_key {
                    let redacted = |(key, field): (String, Value)| (self.redact(&key).into_owned(), field);
                    *fields = std::mem::take(fields).into_iter().map(redacted).collect();
                }
            }
            _ => {}
        }
    }

    fn redact_field(&self, label: Option<&str>, field: &mut Value) {
        let is_secret = |value: &&mut Value| match (label, &**value) {
            (Some(label), Value::String(text)) => names::field_holds_secret(label, text),
            (Some(label), Value::Number(number)) => names::field_holds_secret(label, &number.to_string()),
            _ => false,
        };
        // A name stands for each value of its list, as in a parsed form or header.
        let values = match &mut *field {
            Value::Array(items) => &mut items[..],
            one => std::slice::from_mut(one),
        };
        values.iter_mut().filter(is_secret).for_each(|secret| *secret = REDACTED.into());
        self.redact_json(field);
    }
}
