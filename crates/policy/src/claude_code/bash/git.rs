//! Git takes any folder with `HEAD`, `objects` and `refs` for a repository, and would run its hooks.

use super::word::Word;
use super::{Line, Part};
use crate::claude_code::judge::{Access, Judge};
use crate::claude_code::paths;
use crate::words::{base_name, listed};

const REPOSITORY_NAMES: &str = "head objects refs hooks";

impl Judge<'_> {
    pub(super) fn check_git(&mut self, line: &Line, has_moved: bool) {
        let Some(git) = line.parts.iter().find(|part| runs_git(part)) else { return };
        if has_moved {
            self.unchecked(&git.text, "git together with cd");
        }
        let mut outputs = line.redirections.iter().filter(|(_, access)| *access == Access::Write);
        if outputs.any(|(path, _)| self.is_repository_file(path))
            || line.parts.iter().any(|part| self.may_write_repository_file(part))
        {
            self.unchecked(&git.text, "git together with writing HEAD, objects, refs or hooks");
        }
    }

    fn may_write_repository_file(&self, part: &Part) -> bool {
        let mut paths = part.files.paths.iter();
        match part.program() {
            "rm" | "rmdir" => false,
            // The source keeps its name in the folder that it goes to.
            "cp" | "mv" => {
                paths.any(|path| self.is_repository_file(path) || listed(REPOSITORY_NAMES, &file_name(path)))
            }
            _ if part.files.access == Access::Write => paths.any(|path| self.is_repository_file(path)),
            _ => !part.read_only && !runs_git(part) && part.command().iter().any(|word| file_name(word) == "head"),
        }
    }

    fn is_repository_file(&self, word: &Word) -> bool {
        let path = paths::expand(&word.value, self.cwd, &self.policy.home);
        let top = |folder| paths::below(&path, folder).and_then(|rest| rest.split('/').next()).map(str::to_lowercase);
        file_name(word) == "head"
            || [self.cwd, &self.policy.project].into_iter().filter_map(top).any(|top| listed(REPOSITORY_NAMES, &top))
    }
}

fn runs_git(part: &Part) -> bool {
    part.innermost_command().first().is_some_and(|program| base_name(&program.value) == "git")
}

fn file_name(word: &Word) -> String {
    base_name(word.value.trim_end_matches('/')).to_lowercase()
}
