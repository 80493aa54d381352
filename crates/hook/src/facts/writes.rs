//! Whether a call writes source code, as `touches.sql` says.

use std::cell::OnceCell;

use failstream_model::action;
use regex_lite::Regex;

use super::{Call, Part};

/// Where the project lies, and which of its files are tests.
pub struct Layout<'a> {
    pub root: String,
    test_paths: &'a str,
    tests: OnceCell<Option<Regex>>,
}

impl<'a> Layout<'a> {
    pub fn new(root: &str, test_paths: &'a str) -> Self {
        Self { root: root.replace('\\', "/"), test_paths, tests: OnceCell::new() }
    }

    pub fn relative(&self, path: &str) -> String {
        let path = path.replace('\\', "/");
        let file = path.strip_prefix(&self.root).and_then(|rest| rest.strip_prefix('/')).unwrap_or(&path);
        let in_worktree = file.strip_prefix(".claude/worktrees/").or(file.strip_prefix(".worktrees/"));
        in_worktree.and_then(|rest| rest.split_once('/')).map_or(file, |(_, file)| file).to_owned()
    }

    pub fn is_source_written_by(&self, call: &Call) -> bool {
        let mut paths: Vec<&str> = Vec::new();
        paths.extend(call.row.paths.iter().filter(|_| call.action() == action::EDIT).map(String::as_str));
        for part in call.parts() {
            paths.extend(part.writes_to.iter().map(|path| path.trim_matches(['"', '\''])));
            paths.extend(changed_arguments(part));
        }
        let moves = call.parts().iter().filter(|it| it.family == "cd").filter_map(|it| it.words.get(1));
        let folder = moves.map(|it| it.trim_matches('"')).filter(|it| it.starts_with(['/', '~', '$'])).max();
        let placed = |path: &str| match path.starts_with(['/', '\\', '~', '$']) || path.get(1..2) == Some(":") {
            true => path.to_owned(),
            false => format!("{}/{}", folder.unwrap_or(&call.cwd), path.trim_start_matches("./")),
        };
        paths.into_iter().any(|path| self.is_source(&self.relative(&placed(path))))
    }

    fn is_source(&self, file: &str) -> bool {
        let is_outside = file.starts_with(['/', '~', '$']) || file.starts_with("../") || file.get(1..2) == Some(":");
        let other = regex!(
            r"(?i)(^|/)(tmp/|scratch/|scratchpad/|docs?/|\.[^/]|(license|changelog|readme|notice|dockerfile|makefile|credentials|secrets?)$)",
            r"|\.(log|tmp|bak|out|output|pem|key|p12|md|mdx|rst|txt|adoc|png|jpe?g|svg|gif|pdf|json[5cl]?|ya?ml|toml|ini|cfg|conf|lock|xml|mod|sum|csproj|sln|props)$",
        );
        let tests = || self.tests.get_or_init(|| Regex::new(self.test_paths).ok());
        !is_outside && !other.is_match(file) && !tests().as_ref().is_some_and(|it| it.is_match(file))
    }
}

fn changed_arguments(part: &Part) -> impl Iterator<Item = &str> {
    let line = if part.is_helper { "" } else { part.bare_line() };
    let writers = regex!(r"^(?:(rm|mv|cp|tee|touch|truncate|git (rm|mv|restore)) |(sed|perl)( \S+)*? -[a-zA-Z]*i\S* )");
    let is_staged = line.starts_with("git ") && (line.contains("--staged ") || line.contains("--cached "));
    let first = match () {
        () if is_staged || !writers.is_match(line) => part.words.len(),
        () if line.starts_with("cp ") => part.words.len() - 1,
        () => 1,
    };
    // Among scripts and patterns, a file is told by its dot.
    let is_file = |word: &&str| {
        regex!(r"^([\w~.@/][\w.@/-]*)?\.[a-zA-Z][\w-]*$").is_match(word)
            && !word.starts_with("s/")
            && !word.starts_with("y/")
    };
    part.words.iter().skip(first).map(String::as_str).filter(is_file)
}
