//! Whether a call ran tests, and how they ended, as `checks.sql` and `error_families.sql` say.

use serde::{Deserialize, Serialize};

use super::{Call, Ending, Outcome, Part, is_word};

/// Each gives an error another family than `test`.
const OTHER_FAULTS: [&str; 24] = [
    "command not found",
    "Missing script",
    "unknown flag",
    "unrecognized argument",
    "flag provided but not defined",
    "Usage: ",
    "usage: ",
    "[build failed]",
    "[setup failed]",
    "No module named",
    "Cannot find module ",
    "Cannot find package ",
    "ERR_MODULE_NOT_FOUND",
    "externally-managed-environment",
    "error while loading shared libraries",
    "updates to go.mod needed",
    "ould not resolve host",
    "ECONNREFUSED",
    "onnection refused",
    "ermission denied",
    "peration not permitted",
    "o such file or directory",
    "directory not found",
    "ENOENT",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum TestRun {
    Passed,
    Failed,
}

#[derive(PartialEq)]
enum Check {
    Test,
    /// A linter or a build.
    Other,
}

impl TestRun {
    /// Whether the call tests, lints or builds.
    pub fn is_check(call: &Call) -> bool {
        call.parts().iter().any(|part| check(part).is_some())
    }

    /// The command that runs the tests, as far as the agent's words for it are plain.
    pub fn command(call: &Call) -> Option<String> {
        const MAX_WORDS: usize = 12;
        let part = call.parts().iter().rfind(|part| check(part) == Some(Check::Test))?;
        let words: Vec<_> = part.bare_line().split(' ').take_while(|it| is_word(it)).take(MAX_WORDS).collect();
        (!words.is_empty()).then(|| format!("`{}`", words.join(" ")))
    }

    pub fn of(call: &Call, ending: &Ending) -> Option<Self> {
        let checks: Vec<_> = call.parts().iter().filter(|part| !part.is_nested).filter_map(check).collect();
        if checks.is_empty() || !matches!(ending.outcome, Outcome::Ok | Outcome::Error | Outcome::NoStatus) {
            return None;
        }
        let failed_test = regex!(
            r"^(?:[ \t]*--- FAIL: |FAILED [(\w]|\(fail\) |[ \t]*[1-9]\d* fail(?:ed|ing)?$|=+ .*\b[1-9]\d* failed",
            r"|[ \t]*Tests?:?\s+[1-9]\d* failed|test result: FAILED|Failed! +- Failed)",
        );
        let failed_other = regex!(
            r#"^(?:FAIL(?:\s|$)|Build FAILED|error(?:\[E\d+\]|: could not compile|: script ".*" exited)|\S.*\berror (?:TS|CS)\d+"#,
            r"|\[[\w:-]+\] ERROR task failed|[1-9]\d* issues?:$|✖ \d+ problems? \([1-9]|make: \*\*\* .*Error \d+)",
        );
        let clues = ["FAIL", "ail", "rror", "issue", "problem"];
        let lines = || ending.ends.lines().filter(|line| clues.iter().any(|clue| line.contains(clue)));
        if lines().any(|line| failed_test.is_match(line)) {
            return Some(Self::Failed);
        }
        match ending.outcome {
            _ if !checks.contains(&Check::Test) || lines().any(|line| failed_other.is_match(line)) => None,
            Outcome::Ok => Some(Self::Passed),
            Outcome::Error if is_for_tests(call) && !OTHER_FAULTS.iter().any(|it| ending.ends.contains(it)) => {
                Some(Self::Failed)
            }
            _ => None,
        }
    }
}

/// Whether all of its commands that have a purpose have that of testing.
fn is_for_tests(call: &Call) -> bool {
    let tests = regex!(
        r"(^|[ :/_-])(tests?|e2e|pytest|unittest|runtests|nextest|jest|vitest|mocha|rspec|tox|ctest|playwright)\b"
    );
    let lints = regex!(
        r"^git |(^|[ :/_-])(lint|fmt|format|vet|clippy|eslint|biome|prettier|gofmt|ruff|flake8|pylint|black|rubocop|shellcheck|pre-commit)\b"
    );
    let builds = regex!(
        r"(^|[ :/_-])(build|compile|typecheck|type-check|tsc|mypy|pyright)\b|^(make|cmake|ninja|gcc|g\+\+|cc|clang|javac|rustc|cargo check)( |$)"
    );
    let is_test = |part: &Part| !part.is_helper && tests.is_match(&part.family);
    call.parts().iter().any(is_test)
        && !call.parts().iter().any(|it| lints.is_match(&it.family) || (!is_test(it) && builds.is_match(&it.family)))
}

fn check(part: &Part) -> Option<Check> {
    if part.is_helper {
        return None;
    }
    let line = part.bare_line();
    let only_tells = [" --help ", " --version ", " --list ", " --collect-only "].iter().any(|it| line.contains(it));
    if only_tells || ["test ", "git ", "gh "].iter().any(|it| line.starts_with(it)) {
        return None;
    }
    if line.contains(" --no-run ") || (line.starts_with("go test ") && line.contains(" -c ")) {
        return Some(Check::Other);
    }
    let named = regex!(
        r"^(?:(?:npm|pnpm|yarn|bun|deno|mise|make|just|task|mvn|gradlew?|nx|turbo)(?: (?:--filter|-F|-C|--prefix|--cwd|-w|--workspace) \S+| -\S+)*(?: run| task)?(?: -\S+)* (\S+)",
        r"|(?:go|cargo|dotnet|swift|mix|playwright|django-admin|python[0-9.]* (?:\S*/)?manage\.py) (\S+)",
        r"|(?:python[0-9.]*(?: -m)?|node|bash|sh|ruby) (?:\S*/)?([^-\s]\S*)|(\S+))",
    );
    let task = named.captures(line)?.iter().skip(1).flatten().next()?.as_str();
    let tests = regex!(
        r"^(tests?|e2e|pytest|unittest|runtests(\.py)?|nextest|jest|vitest|mocha|rspec|phpunit|tox|ctest)([:_-]|$)|[:_-]tests?(\.\w+)?$"
    );
    let others = regex!(
        r"^(?:(lint|vet|clippy|eslint|biome|ruff|flake8|pylint|rubocop|shellcheck|golangci-lint|pre-commit|check|ci|verify|validate)([:_.-]|$)",
        r"|(build|compile|typecheck|type-check|tsc|mypy|pyright|make|ninja|gcc|g\+\+|clang|nvcc|javac|rustc|pdflatex)([:_-]|$))",
    );
    if tests.is_match(task) { Some(Check::Test) } else { others.is_match(task).then_some(Check::Other) }
}
