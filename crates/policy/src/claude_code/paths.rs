//! Paths as text. A log may come from another machine, so only [`real_path`] looks at the disk.

use std::path::Path;

use crate::words::{base_name, listed};

/// Stands for the home folder when nothing tells where it is.
const UNKNOWN_HOME: &str = "/~";

const PROTECTED_FOLDERS: &str =
    ".claude .git .vscode .idea .husky .cargo .devcontainer .yarn .mvn .lefthook .lefthook-local";
const PROTECTED_FILES: &str = "
    .mcp.json .claude.json .gitconfig .gitmodules .ripgreprc .bashrc .bash_profile .bash_login
    .bash_aliases .bash_logout .zshrc .zprofile .zshenv .zlogin .zlogout .profile .envrc .npmrc
    .yarnrc .yarnrc.yml bunfig.toml .bunfig.toml .bazelrc .bazelversion .bazeliskrc prek.toml
    gradle-wrapper.properties maven-wrapper.properties .devcontainer.json pyrightconfig.json";
/// Protected with any of the endings below.
const PROTECTED_STEMS: &str = "
    lefthook .lefthook lefthook-local .lefthook-local .pre-commit-config .pnp .pnp.loader .pnp.data .pnpmfile";
const PROTECTED_ENDINGS: &str = "yml yaml toml json jsonc js cjs mjs";
const PROTECTED_PLACES: [&str; 3] = ["/.config/git/", "/.docker/config.json/", "/claude-code/managed-settings"];

const WINDOWS_DEVICES: &str = "
    con prn aux nul com1 com2 com3 com4 com5 com6 com7 com8 com9 lpt1 lpt2 lpt3 lpt4 lpt5 lpt6 lpt7 lpt8 lpt9";

/// `path` made absolute against `base`, without `.` and `..`. `C:\a` becomes `/c/a`.
pub(crate) fn absolute(path: &str, base: &str) -> String {
    let joined = match path.as_bytes() {
        [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic() => {
            format!("/{}{}", drive.to_ascii_lowercase() as char, path[2..].replace('\\', "/"))
        }
        [b'/', ..] | [b'\\', b'\\', ..] => path.to_owned(),
        _ => format!("{base}/{path}"),
    };
    let mut segments = Vec::new();
    for segment in joined.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    format!("/{}", segments.join("/"))
}

/// As [`absolute`], with a leading `~` read as `home`.
pub(crate) fn expand(path: &str, base: &str, home: &str) -> String {
    match path.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => absolute(&format!(".{rest}"), home),
        _ => absolute(path, base),
    }
}

/// The part of `path` under `folder`; empty for the folder itself.
pub(super) fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    below(path, folder).is_some()
}

pub(crate) fn parent(path: &str) -> &str {
    match path.rfind('/') {
        Some(0) | None => "/",
        Some(slash) => &path[..slash],
    }
}

/// The home folder that a path lies in, going by the usual layouts.
pub(super) fn home_of(path: &str) -> String {
    let segments: Vec<&str> = path.split('/').skip(1).take(3).collect();
    match segments[..] {
        ["root", ..] => "/root".to_owned(),
        [top @ ("home" | "Users"), user, ..] => format!("/{top}/{user}"),
        [drive, "Users", user] if drive.len() == 1 => format!("/{drive}/Users/{user}"),
        _ => UNKNOWN_HOME.to_owned(),
    }
}

/// Whether the client asks before writing here, whatever the allow rules say.
pub(super) fn is_protected(path: &str) -> bool {
    // Some file systems fold case beyond ASCII, skip invisible characters, or take `a:b` for a part of `a`.
    let mut folded = path.to_uppercase().to_lowercase();
    folded.retain(
        |c| !matches!(c, '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{FEFF}'),
    );
    let segments: Vec<&str> = folded.split('/').filter_map(|segment| segment.split(':').next()).collect();
    let path = segments.join("/").replace("/.claude/worktrees/", "/");
    let name = base_name(&path);
    path.split('/').any(|segment| listed(PROTECTED_FOLDERS, segment))
        || listed(PROTECTED_FILES, name)
        || name
            .rsplit_once('.')
            .is_some_and(|(stem, end)| listed(PROTECTED_STEMS, stem) && listed(PROTECTED_ENDINGS, end))
        || PROTECTED_PLACES.iter().any(|place| format!("{path}/").contains(place))
}

/// Whether an absolute path could be another file on Windows, or on another machine. The client asks on Linux too.
pub(super) fn is_ambiguous(path: &str) -> bool {
    let is_short_name = path.split('~').skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    is_short_name
        || path.split('/').any(|segment| segment.ends_with(['.', ' ']))
        || path.rsplit_once('.').is_some_and(|(_, ending)| listed(WINDOWS_DEVICES, &ending.to_lowercase()))
        || path.starts_with("/net/")
}

/// Whether it starts from another person's home, or from something of the running process.
pub(super) fn is_relative_to_unknown(path: &str) -> bool {
    let is_other_home = path.strip_prefix('~').is_some_and(|rest| !rest.is_empty() && !rest.starts_with('/'));
    is_other_home || (path.starts_with("/proc/") && path.split('/').any(|segment| listed("cwd root fd", segment)))
}

/// Where a path leads on this machine once links are followed. The file itself need not exist.
pub(super) fn real_path(path: &str) -> Option<String> {
    let mut path = path.to_owned();
    // Writing to a dangling link creates its target, so such links are followed too.
    for _ in 0..16 {
        let existing = Path::new(&path).ancestors().find(|part| part.symlink_metadata().is_ok())?;
        let rest = below(&path, existing.to_str()?)?;
        if let Ok(real) = existing.canonicalize() {
            return Some(absolute(rest, real.to_str()?));
        }
        let target = absolute(existing.read_link().ok()?.to_str()?, parent(existing.to_str()?));
        path = absolute(rest, &target);
    }
    None
}
