//! Replaces secrets with a marker, before any text is cut, hashed or stored.

use std::borrow::Cow;
use std::sync::LazyLock;

use failstream_model::REDACTED;
use regex::{Regex, RegexSet, RegexSetBuilder};
use serde_json::Value;

use crate::Error;

/// The end of a name that announces a secret value.
macro_rules! secret_name {
    () => {
        r"(?i-u:secret|token|passw(?:or)?d|passphrase|[_-]pwd|[_-]pass|credentials?|(?:api|access|account|auth|client|encryption|license|master|private|secret|signing)[_-]?key(?:[_-]?base)?)"
    };
}

/// A quoted or bare value. One that starts with `$` names a variable, and is no secret.
macro_rules! secret_value {
    () => {
        r#"(?:\\"([^"\\\n$][^"\\\n]*)\\"|"([^"\n$](?:[^"\\\n]|\\.)*)"|'([^'\n]+)'|([^\s"'`$=<>(\[{,;&|\\][^\s"'`,;&|)\\]*))"#
    };
}

/// Where a pattern has groups, they are the secret; otherwise all of the match is.
const BUILT_IN: &[&str] = &[
    // A key that was cut short is redacted to the end of the text.
    r"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]*-----|\z)",
    // The lines before an END alone, as `tail` shows them.
    r"(?:[A-Za-z0-9+/=]{4,}\r?\n)+-----END [A-Z0-9 ]*PRIVATE KEY-----",
    concat!(
        r"(?:AKIA|ASIA)[0-9A-Z]{16}",
        r"|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_[A-Za-z0-9_]{20,}|glpat-[A-Za-z0-9_.-]{16,}",
        r"|xox[abeprs]-[A-Za-z0-9-]{10,}|xapp-[0-9]-[A-Za-z0-9-]{10,}",
        r"|AIza[0-9A-Za-z_-]{30,}|ya29\.[0-9A-Za-z_-]{20,}|GOCSPX-[0-9A-Za-z_-]{20,}",
        r"|[sr]k_(?:live|test)_[0-9A-Za-z]{10,}|whsec_[0-9A-Za-z]{20,}",
        r"|npm_[A-Za-z0-9]{30,}|pypi-AgE[A-Za-z0-9_-]{30,}|dckr_pat_[A-Za-z0-9_-]{20,}",
        r"|do[opr]_v1_[a-f0-9]{40,}|shpat_[a-f0-9]{32}|lin_api_[A-Za-z0-9]{30,}",
        r"|hvs\.[A-Za-z0-9_-]{24,}|AGE-SECRET-KEY-1[A-Z0-9]{40,}",
        r"|SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,}",
        r"|eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{4,}\.[A-Za-z0-9_-]*",
    ),
    r"(?-u:\b)(?:sk-(?:(?:ant|proj|svcacct|admin|or)-[A-Za-z0-9_-]{16,}|[A-Za-z0-9]{20,})|(?:hf|gsk)_[A-Za-z0-9]{30,}|xai-[A-Za-z0-9]{30,})",
    r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([A-Za-z0-9/_-]{20,})",
    r#"://(?:[^\s/:@"']*:([^\s/"'$][^\s/"']*)|([A-Za-z0-9_-]{20,}))@"#,
    r"[?&](?i-u:sig|signature|x-amz-signature|key)=([A-Za-z0-9%+/_=-]{16,})",
    r#"(?i-u:authorization)\\?["']?[ \t]*[:=][ \t]*\\?["']?(?:(?i-u:bearer|basic|token|digest|apikey)[ \t]+([^\s"'$\\][^\s"'\\]*)|([A-Za-z0-9+/=._-]{10,}))"#,
    r"(?i-u:bearer)[ \t]+([A-Za-z0-9+/=._~-]{16,})",
    r#"(?i-u:cookie)["']?:[ \t]*["']?([^\s"'=]+=[^\n"']+)"#,
    concat!(secret_name!(), r#"\\?["']?[ \t]*(?::=|=>|=|:)[ \t]*"#, secret_value!()),
    r#"_(?:KEY|AUTH)["']?[ \t]*[=:][ \t]*["']?([A-Za-z0-9+/=._-]{16,})"#,
    concat!(
        r"--(?:[a-z]+-)*(?:token|password|secret|api-?key|access-key)[ \t]+",
        r#"(?:"([^"\n$][^"\n]*)"|'([^'\n]+)'|([^\s"'$<\[;&|-][^\s;&|]*))"#
    ),
    r#"curl [^\n|;&]*?(?:-u|--user)[ =]?["']?[^\s:"']+:([^\s"'$][^\s"']*)"#,
    concat!(
        r"(?:(?:mysql|mysqldump|mariadb) (?:[^\n|;&]*? )?-p|(?:sshpass|docker login) (?:[^\n|;&]*? )??-p ?)",
        secret_value!()
    ),
];

static BUILT_IN_PATTERNS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| BUILT_IN.iter().map(|pattern| Regex::new(pattern).expect("a valid pattern")).collect());

thread_local! {
    /// Most texts hold no secret, and one pass shows that. Threads that shared it would wait for its cache.
    static ALL_BUILT_IN: RegexSet = RegexSetBuilder::new(BUILT_IN).dfa_size_limit(8 << 20).build().expect("valid patterns");
}

static SECRET_KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!("(?:", secret_name!(), "|(?i-u:authorization|cookie))$")).expect("a valid pattern")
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

    pub(crate) fn user_patterns(&self) -> Vec<&str> {
        self.user.iter().map(Regex::as_str).collect()
    }

    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        // All patterns see the original, so that one's marker cannot hide a secret from another.
        let mut secrets = Vec::new();
        for index in ALL_BUILT_IN.with(|all| all.is_match(text).then(|| all.matches(text))).into_iter().flatten() {
            for found in BUILT_IN_PATTERNS[index].captures_iter(text) {
                let secret = found.iter().skip(1).flatten().next().or(found.get(0));
                secrets.extend(secret.map(|secret| secret.range()));
            }
        }
        for pattern in &self.user {
            secrets.extend(pattern.find_iter(text).map(|secret| secret.range()));
        }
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

    pub(crate) fn redact_in_place(&self, text: &mut String) {
        if let Cow::Owned(redacted) = self.redact(text) {
            *text = redacted;
        }
    }

    /// Redacts each string on its own, since JSON's escapes would hide shapes from the patterns.
    pub(crate) fn redact_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.redact_in_place(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_json(item)),
            Value::Object(fields) => {
                for (mut key, mut field) in std::mem::take(fields) {
                    if (field.is_string() || field.is_number()) && SECRET_KEY.is_match(&key) {
                        field = REDACTED.into();
                    } else {
                        self.redact_json(&mut field);
                    }
                    self.redact_in_place(&mut key);
                    fields.insert(key, field);
                }
            }
            _ => {}
        }
    }
}
