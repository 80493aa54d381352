//! One spelling for each path, whichever system or program wrote it.

/// Whether a path starts with a drive or a network share.
pub fn is_windows(path: &str) -> bool {
    match path.as_bytes() {
        [drive, b':'] | [drive, b':', b'\\' | b'/', ..] => drive.is_ascii_alphabetic(),
        [b'\\', b'\\', ..] | [b'/', b'/', ..] => true,
        _ => false,
    }
}

/// A Windows path gets forward slashes and a capital drive letter, and loses its `\\?\`. Others stay as they are.
pub fn respell(path: &mut String) {
    if !is_windows(path) {
        return;
    }
    *path = path.replace('\\', "/");
    if let Some(rest) = path.strip_prefix("//?/").or(path.strip_prefix("//./")) {
        *path = rest.strip_prefix("UNC/").map_or(rest.to_owned(), |share| format!("//{share}"));
    }
    if path.as_bytes().get(1) == Some(&b':') {
        path[..1].make_ascii_uppercase();
    }
    path.truncate(path.trim_end_matches('/').len().max("C:/".len()).min(path.len()));
}

/// Respells a path that was named in the folder `cwd`, which shows whether a backslash separates.
pub fn respell_in(cwd: Option<&str>, path: &mut String) {
    if cwd.is_some_and(is_windows) {
        *path = match path.as_bytes() {
            // Git Bash's name for a drive.
            [b'/', drive, b'/', ..] if drive.is_ascii_alphabetic() => format!("{}:{}", char::from(*drive), &path[2..]),
            _ => path.replace('\\', "/"),
        };
    }
    respell(path);
}

/// The folder that a command names for itself. A relative one is unknown unless `cwd` is known.
pub fn resolve(cwd: Option<&str>, folder: &str) -> Option<String> {
    let mut folder = folder.to_owned();
    respell_in(cwd, &mut folder);
    if is_windows(&folder) || folder.starts_with(['/', '~']) {
        return Some(folder);
    }
    let mut resolved = cwd?.to_owned();
    respell(&mut resolved);
    for name in folder.split('/').filter(|name| !matches!(*name, "" | ".")) {
        resolved = match (name, resolved.trim_end_matches('/')) {
            ("..", parent) => parent[..parent.rfind('/').unwrap_or(parent.len())].to_owned(),
            (_, parent) => format!("{parent}/{name}"),
        };
    }
    Some(if resolved.is_empty() { "/".to_owned() } else { resolved })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_windows_path_has_one_spelling() {
        for (cwd, path, expected) in [
            ("/p", r"c:\Users\dev\shop\", "C:/Users/dev/shop"),
            ("/p", r"\\?\c:\shop", "C:/shop"),
            ("/p", r"\\?\UNC\host\share\shop", "//host/share/shop"),
            ("/p", r"\\host\share\shop", "//host/share/shop"),
            ("/p", r"d:\", "D:/"),
            ("/p", r"odd\name", r"odd\name"),
            ("/p", "/c/shop", "/c/shop"),
            (r"C:\shop", r"src\a.ts", "src/a.ts"),
            (r"C:\shop", "/c/shop/a.ts", "C:/shop/a.ts"),
        ] {
            let mut path = path.to_owned();
            respell_in(Some(cwd), &mut path);
            assert_eq!(path, expected);
        }
    }

    #[test]
    fn a_command_s_folder_is_resolved_in_its_session_s() {
        for (cwd, folder, expected) in [
            (Some("/p"), "sub/", Some("/p/sub")),
            (Some("/p/a"), "./../b", Some("/p/b")),
            (Some("/p"), ".", Some("/p")),
            (Some("/p"), "../..", Some("/")),
            (Some(r"c:\p"), r"a\b", Some("C:/p/a/b")),
            (None, "/q", Some("/q")),
            (None, "sub", None),
        ] {
            assert_eq!(resolve(cwd, folder).as_deref(), expected, "{folder}");
        }
    }
}
