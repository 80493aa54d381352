//! Patterns in which `*` is any text and `?` is any character. A final ` *` may also stand for nothing.

/// The client reads a backslash as a slash, in the pattern and in the text.
fn letters(text: &str) -> Vec<char> {
    text.chars().map(|c| if c == '\\' { '/' } else { c }).collect()
}

fn forms(pattern: &str) -> impl Iterator<Item = Vec<char>> {
    [Some(pattern), pattern.strip_suffix(" *")].into_iter().flatten().map(letters)
}

pub(super) fn matches(pattern: &str, text: &str) -> bool {
    let text = letters(text);
    forms(pattern).any(|pattern| meet(&pattern, &text, false))
}

/// Whether some text matches both.
pub(super) fn overlap(one: &str, other: &str) -> bool {
    forms(one).any(|one| forms(other).any(|other| meet(&one, &other, true)))
}

/// Whether `wide` matches every text that `narrow` does. In doubt, it does not.
pub(super) fn covers(wide: &str, narrow: &str) -> bool {
    wide == narrow || (!wide.contains('?') && forms(narrow).all(|form| matches(wide, &String::from_iter(form))))
}

/// `reached[at]` says that the pattern so far and the first `at` letters of `other` can stand for the same text.
fn meet(pattern: &[char], other: &[char], is_pattern_too: bool) -> bool {
    let is_star = |at: usize| is_pattern_too && other.get(at) == Some(&'*');
    let mut reached = vec![false; other.len() + 1];
    reached[0] = true;
    for letter in pattern.iter().map(Some).chain([None]) {
        let mut next = vec![false; reached.len()];
        for at in 0..reached.len() {
            if !reached[at] {
                continue;
            }
            let is_any = letter == Some(&'*') || is_star(at);
            next[at] |= is_any;
            if let Some(own) = other.get(at) {
                reached[at + 1] |= is_any;
                next[at + 1] |= letter == Some(own) || letter == Some(&'?') || (is_pattern_too && *own == '?');
            }
        }
        if letter.is_none() || !next.contains(&true) {
            return letter.is_none() && reached[other.len()];
        }
        reached = next;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matching_overlapping_and_covering_agree_with_a_regular_expression() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut texts = vec![String::new()];
        for index in 0..1093 {
            texts.extend(['a', 'b', ' '].map(|letter| format!("{}{letter}", texts[index])));
        }
        let matched = |pattern: &str| {
            let source = pattern.replace('*', ".*").replace('?', ".");
            let source = source.strip_suffix(" .*").map_or(source.clone(), |start| format!("{start}( .*)?"));
            let regex = regex::Regex::new(&format!("^{source}$")).unwrap();
            Vec::from_iter(texts.iter().map(|text| regex.is_match(text)))
        };
        for _ in 0..60 {
            let [one, other] = [(); 2].map(|()| {
                String::from_iter(
                    (0..random.usize(..4)).map(|_| random.choice(['a', 'b', ' ', '*', '*', '?']).unwrap()),
                )
            });
            let (first, second) = (matched(&one), matched(&other));
            assert_eq!(Vec::from_iter(texts.iter().map(|text| matches(&one, text))), first, "{one:?}");
            let mut pairs = first.iter().zip(&second);
            assert_eq!(overlap(&one, &other), pairs.clone().any(|(a, b)| *a && *b), "{one:?} {other:?}");
            assert!(!covers(&one, &other) || pairs.all(|(a, b)| *a || !*b), "{one:?} {other:?}");
        }
    }
}
