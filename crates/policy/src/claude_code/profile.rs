//! Settings that hold a session to one mode of work. They only deny.

use serde_json::{Value, json};

const SOURCE_EXTENSIONS: &str =
    "c cc cpp cs css cu dart ex go h hpp html java js jsx kt lua mjs php py rb rs scala sh sql svelte swift ts tsx vue";
const WRITING_PROGRAMS: &str = "rm rmdir mv cp ln mkdir touch tee chmod patch";
const WRITING_GIT: &str =
    "add am apply checkout cherry-pick clean commit merge mv pull push rebase reset restore revert rm switch";

/// What a session is there to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WorkMode {
    /// Reads only.
    Review,
    /// Reads and runs.
    Debug,
    /// Cannot edit source.
    TestDevelopment,
    /// Cannot edit tests.
    Implementation,
}

impl WorkMode {
    /// For `--settings`. `test_paths` are in `.gitignore`'s notation, from the folder that the client starts in.
    pub fn profile(self, test_paths: &[String]) -> Value {
        // The client drops a final `/**`, and an exception for a folder does not reach its files.
        let tests = test_paths.iter().map(|pattern| {
            let bare = pattern.trim_matches('/');
            let depth = if pattern.trim_end_matches('/').contains('/') { "" } else { "**/" };
            format!("{depth}{bare}{}", if pattern.ends_with('/') { "/**/*" } else { "" })
        });
        let commands =
            WRITING_PROGRAMS.split(' ').map(str::to_owned).chain(WRITING_GIT.split(' ').map(|it| format!("git {it}")));
        let deny: Vec<String> = match self {
            Self::Review | Self::Debug => ["Edit", "Write", "NotebookEdit", "Edit(//**)"]
                .map(str::to_owned)
                .into_iter()
                .chain(commands.map(|command| format!("Bash({command} *)")))
                .collect(),
            Self::TestDevelopment => {
                let source = SOURCE_EXTENSIONS.split(' ').map(|extension| format!("Edit(*.{extension})"));
                source.chain(tests.map(|pattern| format!("Edit(!{pattern})"))).collect()
            }
            Self::Implementation => tests.map(|pattern| format!("Edit({pattern})")).collect(),
        };
        match self {
            Self::Review => json!({ "permissions": { "defaultMode": "dontAsk", "deny": deny } }),
            _ => json!({ "permissions": { "deny": deny } }),
        }
    }

    /// Whether its profile denies an edit of this file of the project.
    pub fn protects(self, path: &str, is_test: impl FnOnce() -> bool) -> bool {
        match self {
            Self::Review | Self::Debug => true,
            Self::TestDevelopment => Self::has_source_extension(path) && !is_test(),
            Self::Implementation => is_test(),
        }
    }

    /// Whether `test-development` takes a file for source, unless it is a test.
    pub fn has_source_extension(path: &str) -> bool {
        path.rsplit_once('.').is_some_and(|(_, end)| SOURCE_EXTENSIONS.split(' ').any(|it| it == end))
    }

    /// Whether `review` and `debug` deny this simple command.
    pub fn is_writing_command(line: &str) -> bool {
        let (programs, line) = line.strip_prefix("git ").map_or((WRITING_PROGRAMS, line), |rest| (WRITING_GIT, rest));
        programs.split(' ').any(|it| line.split(' ').next() == Some(it))
    }

    /// What its profile cannot stop.
    pub fn gaps(self) -> &'static str {
        match self {
            Self::Review => {
                "a command or MCP tool that your other settings allow, which may write; or --permission-mode, which overrides its mode"
            }
            Self::Debug => "a program that writes as it runs, such as a build, a formatter or a script; or an MCP tool",
            Self::TestDevelopment => {
                "a program or MCP tool that writes source, such as a formatter, a script or git; or source with an unlisted extension"
            }
            Self::Implementation => {
                "a program or MCP tool that writes tests, such as a script or git; tests inside source files; or skipping tests in configuration"
            }
        }
    }
}
