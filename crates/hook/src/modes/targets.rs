//! The files and folders that a call says it will write, as whole paths with their links followed.

use std::path::{Component, Path, PathBuf};

use failstream_model::action;

use crate::facts::{Call, Part};

pub fn written(call: &Call) -> Vec<PathBuf> {
    let edited = call.row.paths.iter().filter(|_| call.action() == action::EDIT);
    let mut paths: Vec<_> = edited.filter_map(|path| resolve(&folder_of(call), path)).collect();
    for (part, folder) in placed_parts(call) {
        paths.extend(part.writes_to.iter().filter_map(|it| resolve(&folder, it.trim_matches(['"', '\'']))));
        paths.extend(changed_arguments(part, &folder));
    }
    paths
}

/// What a call reads, or gives to a program as an argument of its own.
pub fn mentioned(call: &Call, is_wanted: impl Fn(&Part) -> bool) -> Vec<PathBuf> {
    let mut paths: Vec<_> = call.row.paths.iter().filter_map(|path| resolve(&folder_of(call), path)).collect();
    for (part, folder) in placed_parts(call).filter(|(part, _)| is_wanted(part)) {
        let arguments = part.words.iter().skip(1).filter(|it| !it.starts_with('-') && !it.contains('\n'));
        paths.extend(arguments.filter_map(|it| resolve(&folder, it)));
    }
    paths
}

fn folder_of(call: &Call) -> PathBuf {
    Path::new(&call.cwd).join(call.row.cwd.as_deref().unwrap_or_default())
}

/// Each simple command, with the folder that it runs in.
fn placed_parts(call: &Call) -> impl Iterator<Item = (&Part, PathBuf)> {
    call.parts().iter().scan(folder_of(call), |folder, part| {
        if let ("cd", Some(to)) = (part.family.as_str(), part.words.get(1)) {
            // Where a variable leads is unknown, and so is every relative path after it.
            *folder = resolve(folder, to).unwrap_or_default();
        }
        Some((part, folder.clone()))
    })
}

fn changed_arguments(part: &Part, folder: &Path) -> Vec<PathBuf> {
    let line = if part.is_helper { "" } else { part.bare_line() };
    let mut names = line.split(' ');
    let (program, verb) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
    let after = |word: &str| {
        let rest = part.words.iter().skip_while(|it| it.rsplit('/').next() != Some(word)).skip(1);
        rest.filter(|it| !it.starts_with('-')).filter_map(|it| resolve(folder, it)).collect::<Vec<_>>()
    };
    match (program, verb) {
        ("git", _)
            if line.contains(" --cached ") || (line.contains(" --staged ") && !line.contains(" --worktree ")) =>
        {
            Vec::new()
        }
        ("git", "rm" | "mv" | "restore") => after(verb),
        ("git", "checkout") => after("--"),
        ("rm" | "rmdir" | "unlink" | "touch" | "tee" | "truncate" | "chmod", _) => after(program),
        ("cp" | "ln" | "mv", _) => {
            let mut sources = after(program);
            let Some(target) = sources.pop() else { return Vec::new() };
            let mut paths = match target.is_dir() {
                true => sources.iter().filter_map(|source| Some(target.join(source.file_name()?))).collect(),
                false => vec![target],
            };
            paths.extend(sources.into_iter().filter(|_| program == "mv"));
            paths
        }
        // Among scripts and patterns, a file is told by being there.
        ("sed" | "perl", _) if regex!(r" (-[a-zA-Z]*i|--in-place)").is_match(line) => {
            let is_glob = |path: &Path| path.extension().is_some() && path.parent().is_some_and(Path::is_dir);
            after(program).into_iter().filter(|path| path.is_file() || is_glob(path)).collect()
        }
        _ => Vec::new(),
    }
}

/// None if only the shell knows where it leads.
pub fn resolve(folder: &Path, typed: &str) -> Option<PathBuf> {
    let in_home = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|start| typed.strip_prefix(start));
    let path = match in_home {
        Some(rest) => etcetera::home_dir().ok()?.join(rest),
        None if typed.is_empty() || typed.starts_with(['$', '`', '~', '&']) => return None,
        None => folder.join(typed),
    };
    let known = path.ancestors().filter(|_| path.is_absolute());
    let (mut resolved, rest) = { known }.find_map(|it| Some((it.canonicalize().ok()?, path.strip_prefix(it).ok()?)))?;
    for part in rest.components() {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            _ => resolved.push(part),
        }
    }
    Some(resolved)
}

/// None if it lies outside.
pub fn relative(path: &Path, checkout: &Path) -> Option<String> {
    Some(path.strip_prefix(checkout).ok()?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}
