//! Which calls a mode turns down. It sees only what a call says, so it steers, and is no security boundary.

use std::path::{Path, PathBuf};

use failstream_model::action;
use failstream_policy::claude_code::WorkMode;

use super::protection::{Protection, is_build_output};
use super::setting::Place;
use super::targets;
use crate::facts::{Call, Part};

/// The clients' files that hold the hook, or that can turn it off.
const CLIENT_FILES: [&str; 6] = [
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/hooks.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    "plugins/failstream.js",
];

#[derive(Debug, PartialEq)]
pub enum Breach {
    /// It would change the mode, or the files that uphold it.
    Escapes,
    /// With the path, where the mode protects only some.
    Writes(Option<String>),
    /// `review` cannot tell that it only reads.
    MayWrite,
}

/// Whether a mode holds or not, only a person sets one.
pub fn sets_a_mode(call: &Call) -> bool {
    call.command().contains("modes") && runs(call, regex!(r#"failstream\b.*\bmodes\W+(\S+\W+){0,2}(set|clear)\b"#))
}

/// In any command that could run what it quotes, such as `sh -c`.
fn runs(call: &Call, pattern: &regex_lite::Regex) -> bool {
    let only_quotes = |part: &Part| part.is_helper || ["git ", "gh "].iter().any(|it| part.line.starts_with(it));
    let asks_for_help = |part: &Part| part.words.iter().any(|it| it == "--help" || it == "-h");
    call.parts().iter().any(|it| !only_quotes(it) && !asks_for_help(it) && pattern.is_match(&it.words.join(" ")))
}

/// `our_files` are the hook's folder and the configuration.
pub fn judge(call: &Call, project: &Path, protection: &Protection, our_files: &[PathBuf]) -> Option<Breach> {
    let written = targets::written(call);
    if escapes(call, &written, our_files) {
        return Some(Breach::Escapes);
    }
    let profile = protection.profile?;
    let mut own = written.iter().filter_map(|path| within(path, project));
    match profile {
        WorkMode::Review | WorkMode::Debug => {
            let writes = |part: &Part| !part.is_helper && WorkMode::is_writing_command(part.bare_line());
            if call.action() == action::EDIT || own.next().is_some() || call.parts().iter().any(writes) {
                return Some(Breach::Writes(None));
            }
            let is_unknown = call.action() == action::SHELL
                && (call.parts().is_empty() || !call.parts().iter().all(Part::is_read_only));
            (profile == WorkMode::Review && is_unknown).then_some(Breach::MayWrite)
        }
        _ => own.find(|path| !is_build_output(path) && protection.covers(path)).map(|path| Breach::Writes(Some(path))),
    }
}

fn escapes(call: &Call, written: &[PathBuf], our_files: &[PathBuf]) -> bool {
    let holds_ours = |path: &PathBuf| {
        our_files.iter().any(|ours| path.starts_with(ours) || ours.parent() == Some(path))
            || CLIENT_FILES.iter().any(|file| path.ends_with(file))
    };
    // A script names its files in its own text.
    let is_spelled = |ours: &PathBuf| {
        let end: PathBuf = ours.iter().skip(ours.iter().count().saturating_sub(2)).collect();
        call.command().contains(&*end.to_string_lossy())
    };
    let undoes = || runs(call, regex!(r"failstream\b.*\b(hook\W+uninstall|undo\W+hook|forget)\b"));
    written.iter().any(holds_ours)
        || (our_files.iter().any(is_spelled) && !call.parts().iter().all(Part::is_read_only))
        || (call.command().contains("failstream") && undoes())
}

/// Relative to its own checkout, if that is one of the project's.
fn within(path: &Path, project: &Path) -> Option<String> {
    let place = Place::of(path.ancestors().find(|it| it.is_dir())?);
    let is_worktree = place.is_in_git && place.project == project;
    let relative = targets::relative(path, if is_worktree { &place.checkout } else { project })?;
    Some(if path.is_dir() { relative + "/" } else { relative })
}
