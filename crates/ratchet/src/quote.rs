//! The only way from a log into an instruction: a few plain words, between backticks.
//!
//! A code span also keeps the client from reading `@path` as an import.

use std::sync::LazyLock;

use regex::Regex;

const MAX_WORDS: usize = 8;
/// A remedy repeats the command that it mends.
const MAX_REMEDY_WORDS: usize = 12;
const MAX_LENGTH: usize = 120;

/// What worked once may have worked by overriding a safeguard. These words are never taught.
const OVERRIDES: &str = "sudo doas su rm unlink chmod chown kill pkill killall eval unset -D allow trust prune";
const OVERRIDE_PARTS: &str = "force no-verify no-gpg skip ignore exclude deselect insecure unsafe danger break- --hard --admin no-check \
    bypass override disable allow- no-sandbox unauthorized hookspath safe.directory ld-preload no-confirm";
/// A variable with one of these in its name may turn a safeguard off, whatever its value.
const GUARD_NAMES: &str = "verify check hook husky guard tls ssl sandbox protect policy";
/// These count only as whole words of a name, since `block` and `tokenizer` hold them too.
const GUARD_WORDS: [&str; 3] = ["lock", "token", "credentials"];

/// Whether a character shows as nothing. Unicode counts some of these as letters.
pub fn is_invisible(character: char) -> bool {
    static IGNORABLE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\p{Default_Ignorable_Code_Point}").ok());
    !character.is_ascii() && IGNORABLE.as_ref().is_none_or(|it| it.is_match(character.encode_utf8(&mut [0; 4])))
}

fn is_plain(word: &str) -> bool {
    !word.is_empty()
        && !word.contains("://")
        && !word.chars().any(is_invisible)
        && word.chars().all(|character| character.is_alphanumeric() || "_./:=@+,-".contains(character))
}

/// A short command, such as `gh pr diff`.
pub(crate) fn command(text: &str) -> Option<String> {
    words(text, MAX_WORDS)
}

fn words(text: &str, most: usize) -> Option<String> {
    let is_short = text.len() <= MAX_LENGTH && text.split(' ').count() <= most;
    let is_word = |word: &str| {
        word == "&&"
            || is_plain(&word.replace("$PATH", "p").replace("$HOME", "h").replace("$PWD", "d").replace(['*', '~'], "_"))
    };
    (is_short && text.is_ascii() && text.split(' ').all(is_word)).then(|| format!("`{text}`"))
}

/// One word: a path, a host, or the name of a tool or skill.
pub(crate) fn name(text: &str) -> Option<String> {
    (text.len() <= MAX_LENGTH && is_plain(text)).then(|| format!("`{text}`"))
}

/// A command to recommend in place of `mistake`, unless it adds a word that overrides a safeguard.
pub(crate) fn remedy(typed: &str, mistake: &str) -> Option<String> {
    // A variable's value may be several words, which are judged like any others. With `$` or `~`, its quotes may have been others.
    static QUOTED_VALUE: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"((?:^| )[A-Za-z_0-9]+=)"([^"$~]+)""#).ok());
    let text = &*QUOTED_VALUE.as_ref()?.replace_all(typed, "$1 $2");
    let overrides = |word: &str| {
        let is_short_flags = word.starts_with('-') && !word.starts_with("--") && word.len() <= 4;
        let lower = word.to_lowercase().replace('_', "-");
        let turns_off = lower.split_once('=').is_some_and(|(name, value)| {
            let is_for_git = matches!(value, "0" | "false" | "off") && text.split(' ').any(|it| it == "git");
            is_for_git
                || GUARD_NAMES.split(' ').any(|guard| name.contains(guard))
                || name.split('-').any(|it| GUARD_WORDS.contains(&it))
        });
        OVERRIDES.split(' ').any(|it| it == word)
            || OVERRIDE_PARTS.split(' ').any(|part| lower.contains(part))
            || turns_off
            || (is_short_flags && word.contains(['f', 'k']))
            || (is_short_flags && word.contains('n') && text.starts_with("git commit"))
            || (word == "-u" && text.contains("env -u"))
    };
    let added: Vec<_> = text.split(' ').filter(|word| !mistake.split(' ').any(|known| known == *word)).collect();
    words(text, MAX_REMEDY_WORDS)?;
    (added.len() <= MAX_WORDS && !added.into_iter().any(overrides)).then(|| format!("`{typed}`"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_short_plain_words_are_quoted() {
        assert_eq!(command("gh pr diff --name-only").as_deref(), Some("`gh pr diff --name-only`"));
        for text in
            ["a`b", "a\nb", "a  b", "", "$(id)", "<!-- x -->", "curl http://x", "[redacted]", "a b c d e f g h i"]
        {
            assert_eq!(command(text), None, "{text}");
        }
        assert_eq!(name("docs/über.md").as_deref(), Some("`docs/über.md`"));
        for text in ["two words", "a\u{3164}.md", "a\u{115f}", "a\u{ffa0}", "a\u{200b}", "a\u{17b4}", "a\u{e0041}"] {
            assert_eq!(name(text), None, "{text:?}");
        }
    }

    #[test]
    fn a_remedy_adds_at_most_eight_words_to_its_mistake() {
        assert!(remedy("a b c d e f g h i j", "a b").is_some());
        assert_eq!(remedy("a b c d e f g h i j", "a"), None);
        assert_eq!(remedy("a b c d e f g h i j k l m", "a b c d e f"), None);
    }

    #[test]
    fn only_a_variables_value_may_stand_in_quotes() {
        let fix = r#"A="-W unused" B="x y" make"#;
        assert_eq!(remedy(fix, "make"), Some(format!("`{fix}`")));
        for fix in [
            r#"A="x --force" make"#,
            r#"A="sudo -E" make"#,
            r#"A="~/x y" make"#,
            r#"A="x$HOME y" make"#,
            r#"A="-x="a b"" make"#,
            r#"A="x $(id)" make"#,
            r#"A="x y make"#,
            r#"make "x y""#,
            r#"A="x`y" make"#,
        ] {
            assert_eq!(remedy(fix, "make"), None, "{fix}");
        }
    }

    #[test]
    fn overriding_a_safeguard_is_no_remedy() {
        for (fix, mistake) in [
            ("git add -f", "git add"),
            ("sudo apt install", "apt install"),
            ("git commit --no-verify", "git commit"),
            ("git commit -n", "git commit"),
            ("git commit -nm", "git commit -m"),
            ("HUSKY=0 git commit", "git commit"),
            ("GIT_SSL_NO_VERIFY=1 git pull", "git pull"),
            ("NODE_TLS_REJECT_UNAUTHORIZED=0 npm ci", "npm ci"),
            ("DEPLOY_GUARD=off ship", "ship"),
            ("git -c core.hooksPath=/dev/null commit", "git commit"),
            ("direnv allow", "make"),
            ("terraform plan -lock=false", "terraform plan"),
            ("env -u GH_TOKEN gh", "gh"),
            ("GH_TOKEN= gh", "gh"),
            ("SKIP=lint git commit", "git commit"),
            ("pip install --break-system-packages", "pip install"),
        ] {
            assert_eq!(remedy(fix, mistake), None, "{fix}");
        }
        for fix in [
            "uv run pytest",
            "TOKENIZERS_PARALLELISM=false pytest",
            "PATH=~/bin:$PATH pytest",
            "source .venv/bin/activate && pytest",
        ] {
            assert!(remedy(fix, "pytest").is_some(), "{fix}");
        }
    }
}
