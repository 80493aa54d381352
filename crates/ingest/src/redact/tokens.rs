//! Tokens that are known by their shape. Each starts with a fixed prefix.

use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder};

use super::Spans;

/// A name, the prefixes and the pattern, separated by tabs.
const VENDORED: &str = include_str!("tokens.tsv");

/// The commonest tokens at any length, since logs often cut them short, and those that the vendored rules lack.
const LOOSE: &[(&str, &str)] = &[
    ("akia asia", r"(?:AKIA|ASIA)[0-9A-Z]{16}"),
    ("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}"),
    ("glpat-", r"glpat-[\w.-]{16,}"),
    ("xox xapp-", r"(?:xox[abeprs]|xapp-[0-9])-[A-Za-z0-9-]{10,}"),
    ("aiza ya29. gocspx-", r"AIza[\w-]{30,}|(?:ya29\.|GOCSPX-)[\w-]{20,}"),
    ("sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"[sr]k_(?:live|test)_[0-9A-Za-z]{10,}|whsec_[0-9A-Za-z]{20,}"),
    ("npm_ pypi-age dckr_pat_", r"npm_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}|dckr_pat_[\w-]{20,}"),
    ("doo_v1_ dop_v1_ dor_v1_ lin_api_", r"do[opr]_v1_[a-f0-9]{40,}|lin_api_[A-Za-z0-9]{30,}"),
    ("hvs. age-secret-key-1", r"hvs\.[\w-]{24,}|AGE-SECRET-KEY-1[A-Z0-9]{40,}"),
    ("sg.", r"\bSG\.[\w-]{16,}\.[\w-]{16,}"),
    ("eyj", r"eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*"),
    ("sk-", r"\bsk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{16,}|[A-Za-z0-9]{20,})"),
    ("hf_ gsk_ xai-", r"\b(?:hf_|gsk_|xai-)[A-Za-z0-9]{30,}"),
    ("tskey-", r"\btskey-[a-z]+-[\w-]{20,}"),
];

/// No token is shorter.
const MIN_BYTES: usize = 15;

struct Shape {
    prefixes: &'static str,
    pattern: &'static str,
    starts_word: bool,
    compiled: OnceLock<Regex>,
}

static SHAPES: LazyLock<Vec<Shape>> = LazyLock::new(|| {
    let rows = VENDORED.lines().filter_map(|row| row.split_once('\t')?.1.split_once('\t'));
    let shape = |(prefixes, pattern): (_, &'static str)| {
        let starts_word = pattern.trim_start_matches("(?i)").starts_with(r"\b");
        Shape { prefixes, pattern, starts_word, compiled: OnceLock::new() }
    };
    rows.chain(LOOSE.iter().copied()).map(shape).collect()
});

impl Shape {
    fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| RegexBuilder::new(self.pattern).unicode(false).build().expect("a valid pattern"))
    }
}

pub fn keywords() -> impl Iterator<Item = (&'static str, usize)> {
    SHAPES.iter().enumerate().flat_map(|(index, shape)| shape.prefixes.split(' ').map(move |prefix| (prefix, index)))
}

/// Tries each shape at most once in each run of the characters that tokens are made of.
#[derive(Default)]
pub struct Search {
    run_end: usize,
    tried: Vec<usize>,
}

impl Search {
    pub fn find(&mut self, index: usize, text: &str, start: usize, secrets: &mut Spans) {
        let (shape, text) = (&SHAPES[index], text.as_bytes());
        // An escape, such as `\n` or `%3D`, may end in a letter.
        let is_within_word = matches!(&text[..start], [.., last] if last.is_ascii_alphanumeric())
            && !matches!(&text[..start], [.., b'\\', _] | [.., b'%', _, _]);
        if shape.starts_word && is_within_word {
            return;
        }
        let end_of =
            |from: usize, is_part: fn(&u8) -> bool| from + text[from..].iter().take_while(|it| is_part(it)).count();
        if start >= self.run_end {
            self.run_end = end_of(start, |byte| byte.is_ascii_alphanumeric() || b"_-.+/=~:%".contains(byte));
            self.tried.clear();
        }
        if self.run_end - start < MIN_BYTES || self.tried.contains(&index) {
            return;
        }
        self.tried.push(index);
        let mut done = 0;
        for found in shape.regex().find_iter(&text[start..self.run_end]) {
            done = end_of(done.max(start + found.end()), u8::is_ascii_alphanumeric);
            secrets.push(start + found.start()..done);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_compiles_and_needs_text() {
        assert_eq!(SHAPES.len(), VENDORED.lines().count() - 1 + LOOSE.len());
        for shape in SHAPES.iter() {
            assert!(!shape.regex().is_match(b""), "{}", shape.pattern);
        }
    }
}
