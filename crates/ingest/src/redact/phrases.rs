//! Secrets that their place gives away: in a key file, a URL, a header, or a program's arguments.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use super::Spans;

/// The space between two arguments, which may continue the line.
const GAP: &str = r"(?:[ \t]|[\\`^]\r?\n)+";
/// Further arguments of the same command.
const ARGUMENTS: &str = r"(?:[^\n|;&]|[\\`^]\r?\n)*?";
/// A quoted or bare argument. One that starts with `$` names a variable, and is no secret.
const VALUE: &str = r#"(?:\\"([^"\\\n$][^"\\\n]*)\\"|"([^"\n$](?:[^"\\\n]|\\.)*)"|'([^'\n]+)'|([^\s"'`$=<>(\[{,;&|\\-][^\s"'`;&|)\\]*))"#;
/// An argument that holds a user's name, a separator, and the password.
const LOGIN: &str =
    r#"(?:"[^\s:%"]*[:%]([^"\n$][^"\n]*)"|'[^\s:%']*[:%]([^'\n]+)'|["']?[^\s:%"']*[:%]["']?([^\s"'$][^\s"']*))"#;

/// Keywords, of which a match holds one, and a pattern. Its first group that matches is the secret, or else all of it.
const PHRASES: &[(&str, &str)] = &[
    // A key that was cut short is redacted to the end of the text.
    ("-----begin", r"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]*-----|\z)"),
    // The lines before an END alone, as `tail` shows them.
    ("-----end", r"(?:[A-Za-z0-9+/=]{4,}\r?\n)+-----END [A-Z0-9 ]*PRIVATE KEY-----"),
    (
        "hooks.slack,/webhook",
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks|webhook\.office\.com/webhookb2)/([A-Za-z0-9/@_-]{20,})",
    ),
    ("api.telegram", r"api\.telegram\.org/bot([0-9]+:[A-Za-z0-9_-]{20,})"),
    ("://", r#"://(?:[^\s/:@"']*:([^\s/"'$][^\s/"']*)|([A-Za-z0-9_-]{20,}))@"#),
    ("sig=,signature=,?key=,&key=", r"[?&](?i:sig|signature|x-amz-signature|key)=([A-Za-z0-9%+/_=-]{16,})"),
    (
        "authorization",
        r#"(?i:authorization)\\?["']?\]?[ \t]*[:=,]>?[ \t]*(?:\[\s*)?\\?["'`]?(?:(?i:bearer|basic|token|digest|apikey|bot)[ \t]+([^\s"'`$\\][^\s"'`\\]*))"#,
    ),
    ("authorization", r#"(?i:authorization)\\?["']?\]?[ \t]*[:=][ \t]*\\?["']?([A-Za-z0-9+/=._-]{10,})"#),
    ("bearer", r"(?i:bearer){GAP}([A-Za-z0-9+/=._~-]{16,})"),
    ("cookie", r#"(?:(?i:cookie)["']?:[ \t]*|--cookie[ =])["']?([^\s"'=]+=[^\n"']+)"#),
    ("curl", r"curl(?:\.exe)?{ARGUMENTS}\s(?:-[sSLkfiv]*[uU]|--(?:proxy-)?user)(?:=|{GAP})?{LOGIN}"),
    ("vault login", r"vault login{GAP}([\w.-]{16,})"),
    ("--auth,http -a,smbclient", r"(?:--auth|http -a|smbclient{ARGUMENTS}\s-U)(?:=|{GAP}){LOGIN}"),
    ("mysql,mariadb,7z ,7za ", r"\b(?:mysql[a-z]*|mariadb[a-z-]*|7za?)(?:\.exe)?(?:\s{ARGUMENTS})??\s-p{VALUE}"),
    (
        "sshpass,mongo",
        r"(?:sshpass(?:\s+-[a-oq-z])*|mongo(?:sh|dump|restore|import|export)?(?:\s{ARGUMENTS})??)\s-p(?:{GAP})?{VALUE}",
    ),
    (
        "docker login,podman login,registry login,az login,oc login",
        r"(?:docker|podman|registry|az|oc) login(?:\s{ARGUMENTS})??\s-p(?:{GAP})?{VALUE}",
    ),
    ("redis-cli,valkey-cli", r"(?:redis|valkey)-cli(?:\s{ARGUMENTS})??\s(?:-a|AUTH){GAP}{VALUE}"),
    ("sqlcmd,zip ", r"\b(?:sqlcmd|zip|unzip)(?:\s{ARGUMENTS})??\s-P(?:{GAP})?{VALUE}"),
    ("ldap", r"ldap(?:search|add|modify|delete|whoami)(?:\s{ARGUMENTS})??\s-w{GAP}{VALUE}"),
    ("ssh-keygen", r"ssh-keygen(?:\s{ARGUMENTS})??\s-[NP]{GAP}{VALUE}"),
    ("openssl", r#"openssl{ARGUMENTS}\s(?:["']?pass:|-k{GAP}){VALUE}"#),
    (
        "htpasswd",
        r"htpasswd -(?:(?:[a-zA-Z]*n[a-zA-Z]*b|[a-zA-Z]*b[a-zA-Z]*n)[a-zA-Z]*|[a-zA-Z]*b[a-zA-Z]* \S+) \S+ {VALUE}",
    ),
    ("secret set", r"secret set(?:\s{ARGUMENTS})??\s(?:-b|--body|--value)(?:=|{GAP}){VALUE}"),
    ("securestring", r"(?i:ConvertTo-SecureString(?: -String| -AsPlainText| -Force)*){GAP}{VALUE}"),
    (
        "-stdin,--with-token,sudo -s,chpasswd,secret set,secret put",
        r#"(?:echo|printf)(?: -n| ["']?%s(?:\\n)?["']?)?{GAP}{VALUE}(?:{GAP})?\|\s*{ARGUMENTS}(?:(?:password|passphrase|token|-)-stdin|--with-token|sudo -S|chpasswd|secret (?:set|put))"#,
    ),
    ("<<<", r"(?:(?:password|token)-stdin|--with-token|sudo -S|chpasswd){ARGUMENTS}<<<[ \t]*{VALUE}"),
    ("identified", r#"(?i:identified(?: with \w+)? by)\s+(?:'([^'\n]+)'|\\?"([^"\\\n]+))"#),
    (
        "password for",
        r#"(?i:set\s+password for\s+[^=\n;]{1,200}=\s*(?:\w*password\s*\(\s*)?)(?:'([^'\n]+)'|\\?"([^"\\\n]+))"#,
    ),
    // `.netrc`
    ("machine", r#"machine\s+\S+\s+(?:login\s+\S+\s+)?password\s+([^\s"'$\\]+)"#),
    (
        "auth(,auth=(,credential(,credentials(,.login(",
        r#"(?:[Aa]uth=?|Credentials?|\.login)\(\s*["'][^"'\n]*["'],\s*["']([^"'\n]+)["']\s*\)"#,
    ),
];

// A search notes the phrases that it has tried in the bits of one number.
const _: () = assert!(PHRASES.len() <= u64::BITS as usize);

static COMPILED: [OnceLock<Regex>; PHRASES.len()] = [const { OnceLock::new() }; PHRASES.len()];

pub fn keywords() -> impl Iterator<Item = (&'static str, usize)> {
    PHRASES.iter().enumerate().flat_map(|(index, (words, _))| words.split(',').map(move |word| (word, index)))
}

pub fn find(index: usize, text: &str, secrets: &mut Spans) {
    let regex = COMPILED[index].get_or_init(|| {
        let parts = [("{GAP}", GAP), ("{ARGUMENTS}", ARGUMENTS), ("{VALUE}", VALUE), ("{LOGIN}", LOGIN)];
        let pattern =
            parts.iter().fold(PHRASES[index].1.to_owned(), |pattern, (name, part)| pattern.replace(name, part));
        RegexBuilder::new(&pattern).unicode(false).build().expect("a valid pattern")
    });
    for found in regex.captures_iter(text.as_bytes()) {
        let secret = found.iter().skip(1).flatten().next().or(found.get(0)).map(|secret| secret.range());
        secrets
            .extend(secret.map(|secret| text.floor_char_boundary(secret.start)..text.ceil_char_boundary(secret.end)));
    }
}
