//! Scratch policies and folders.

use std::fs;
use std::path::Path;

use failstream_policy::Scope;
use failstream_policy::claude_code::{Policy, SettingsFile};
use fastrand::Rng;
use serde_json::{Value, json};

pub fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// The policy of `/project` with these permissions in its local file.
pub fn policy(permissions: Value) -> Policy {
    pooled(&[(Scope::Local, json!({ "permissions": permissions }))])
}

pub fn pooled(files: &[(Scope, Value)]) -> Policy {
    let parse = |(scope, content): &(Scope, Value)| {
        SettingsFile::parse(*scope, format!("/{scope:?}/settings.json").into(), &content.to_string())
    };
    Policy::from_files(Path::new("/project"), Some(Path::new("/home/user")), files.iter().map(parse).collect())
}

/// Text that tries to leave a rule, a JSON string, a shell word or a Markdown line.
pub fn hostile_text(rng: &mut Rng) -> String {
    const PIECES: [&str; 44] = [
        "*",
        " *",
        ":*",
        ")",
        "(",
        "\\",
        "\"",
        "'",
        "`",
        "\n",
        "\r\n",
        "\t",
        "\0",
        " ",
        " ",
        "\u{2028}",
        "\u{202e}",
        "é",
        "$(id)",
        "$X",
        ";",
        "&&",
        "|",
        ">",
        "..",
        "/",
        "~",
        "!",
        "#",
        "{a,b}",
        "[a]",
        "?",
        "\", \"Bash",
        "), Bash(",
        "-->",
        "<!-- failstream:end -->",
        " @notes.md",
        "```",
        "a",
        "lint",
        "x.y",
        "rm -rf",
        "sh",
        "__",
    ];
    (0..rng.usize(1..5)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}
