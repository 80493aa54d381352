//! Which of a project's files a mode keeps from change.

use std::cell::OnceCell;

use failstream_policy::claude_code::WorkMode;
use regex_lite::Regex;

/// Names of what builds and test runs leave behind, in `.gitignore`'s notation, for projects that do not ignore them.
pub const BUILD_OUTPUT: &str = "__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .venv .coverage htmlcov \
    node_modules .next .turbo .gradle .nyc_output target dist build coverage .DS_Store *.pyc *.egg-info *.o *.class \
    *.tsbuildinfo *.swp *~";

/// Paths are relative to the checkout, with `/` between their parts and after a folder.
pub struct Protection {
    pub profile: Option<WorkMode>,
    test_paths: String,
    tests: OnceCell<Option<Regex>>,
}

impl Protection {
    /// `test_paths` is a regular expression.
    pub fn new(profile: Option<WorkMode>, test_paths: String) -> Self {
        Self { profile, test_paths, tests: OnceCell::new() }
    }

    pub fn covers(&self, path: &str) -> bool {
        self.profile.is_some_and(|profile| profile.protects(path, || self.is_test(path)))
    }

    pub(crate) fn is_code(&self, path: &str) -> bool {
        WorkMode::has_source_extension(path) || self.is_test(path)
    }

    fn is_test(&self, path: &str) -> bool {
        self.tests.get_or_init(|| Regex::new(&self.test_paths).ok()).as_ref().is_some_and(|it| it.is_match(path))
    }
}

/// By its last name alone, since a folder such as `build` may also hold source.
pub fn is_build_output(path: &str) -> bool {
    let name = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    BUILD_OUTPUT.split(' ').any(|it| it.strip_prefix('*').map_or(name == it, |end| name.ends_with(end)))
}
