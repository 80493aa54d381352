//! Long outputs that held no secret. Agents read the same files again and again, and a hash costs far less than a search for secrets.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use xxhash_rust::xxh3::xxh3_128;

use crate::{Redactor, text};

const MIN_BYTES: usize = 2048;
const MAX_OUTPUTS: usize = 50_000;

/// For one redactor. Each has its [`text::output_hash`].
#[derive(Debug, Default)]
pub struct CleanOutputs(Mutex<HashMap<u128, i64>>);

impl CleanOutputs {
    /// The redacted output, and its [`text::output_hash`].
    pub fn redact<'a>(&self, redactor: &Redactor, output: &'a str) -> (Cow<'a, str>, i64) {
        let key = (output.len() >= MIN_BYTES).then(|| xxh3_128(output.as_bytes()));
        if let Some(hash) = key.and_then(|key| self.clean().get(&key).copied()) {
            return (output.into(), hash);
        }
        let redacted = redactor.redact(output);
        let hash = text::output_hash(&redacted);
        if let (Some(key), Cow::Borrowed(_)) = (key, &redacted) {
            let mut clean = self.clean();
            if clean.len() == MAX_OUTPUTS {
                clean.clear();
            }
            clean.insert(key, hash);
        }
        (redacted, hash)
    }

    fn clean(&self) -> MutexGuard<'_, HashMap<u128, i64>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_output_that_comes_again_is_redacted_and_hashed_as_the_first_time() {
        let (outputs, redactor) = (CleanOutputs::default(), Redactor::new(&["ACME-[0-9]+".to_owned()]).unwrap());
        let long = |end: &str| "a line\n".repeat(MIN_BYTES) + end;
        for output in [long("one"), long("ACME-1"), long("two")].iter().cycle().take(6) {
            let redacted = redactor.redact(output);
            assert_eq!(outputs.redact(&redactor, output), (redacted.clone(), text::output_hash(&redacted)));
        }
        assert_eq!(outputs.clean().len(), 2);
    }
}
