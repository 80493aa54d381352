//! Which files are tests, in the part of `.gitignore`'s notation that SQL and permission rules can share.

use crate::Error;

pub const DEFAULT_TEST_PATHS: [&str; 14] = [
    "test/",
    "tests/",
    "__tests__/",
    "spec/",
    "e2e/",
    "testdata/",
    "*_test/",
    "*.tests/",
    "*_test.*",
    "*_spec.*",
    "*.test.*",
    "*.spec.*",
    "test_*.py",
    "conftest.py",
];

/// A regular expression for paths relative to the project. It holds nothing that could end an SQL string.
pub fn expression(patterns: &[impl AsRef<str>]) -> Result<String, Error> {
    let one = |pattern: &str| {
        let is_plain = |it: char| it.is_alphanumeric() || "*/._- ".contains(it);
        let bare = pattern.trim_matches('/');
        if bare.is_empty() || !pattern.chars().all(is_plain) || bare.split('/').any(|it| matches!(it, "" | "." | ".."))
        {
            return Err(Error::TestPath(pattern.to_owned()));
        }
        let start = if pattern.trim_end_matches('/').contains('/') { "^" } else { "(^|/)" };
        let pieces: Vec<_> = bare.split("**/").map(|piece| piece.replace('.', r"\.").replace('*', "[^/]*")).collect();
        Ok(format!("{start}{}{}", pieces.join("(.*/)?"), if pattern.ends_with('/') { "/" } else { "(/|$)" }))
    };
    let each: Vec<String> = patterns.iter().map(|it| one(it.as_ref())).collect::<Result<_, _>>()?;
    if each.is_empty() { Err(Error::TestPath(String::new())) } else { Ok(format!("(?i){}", each.join("|"))) }
}
