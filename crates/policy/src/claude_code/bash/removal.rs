//! Removals that the client asks about, whatever the rules and the mode.

use super::Part;
use super::word::Word;
use crate::claude_code::judge::Judge;
use crate::claude_code::paths;
use crate::words::{base_name, listed};

impl Judge<'_> {
    pub(super) fn removes_critical_path(&self, part: &Part, moved_to: &[String]) -> bool {
        let Some((program, arguments)) = part.innermost_command().split_first() else { return false };
        is_removal(&program.value)
            && arguments.iter().filter(|word| !word.is_option()).any(|word| self.is_critical(word, moved_to))
    }

    fn is_critical(&self, word: &Word, moved_to: &[String]) -> bool {
        let path = word.value.trim_end_matches('/');
        let empties_folder = path.ends_with('*') && base_name(path).chars().all(|c| c == '*');
        let folder = if empties_folder { word.value.trim_end_matches('/').trim_end_matches('*') } else { &word.value };
        let is_open = folder.contains(['*', '?', '[']);
        let names_folders = word.globs && word.value.ends_with('/');
        if word.expands || word.value == "\\" || names_folders || (empties_folder && (is_open || !moved_to.is_empty()))
        {
            return true;
        }
        self.bases(moved_to).map(|base| paths::expand(folder, base, &self.policy.home)).any(|path| {
            paths::parent(&path) == "/"
                || [self.cwd, &self.policy.project, &self.policy.home].iter().any(|kept| paths::is_within(kept, &path))
        })
    }
}

/// For text that cannot be parsed.
pub(super) fn mentions_removal(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').any(is_removal)
}

fn is_removal(program: &str) -> bool {
    listed("rm rmdir", base_name(program))
}
