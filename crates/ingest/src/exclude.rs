//! The logs and projects that the user keeps out of the store.

use std::path::{self, Path};

use globset::{GlobBuilder, GlobSet};

use crate::{Error, folder};

#[derive(Debug, Default)]
pub struct Exclusions {
    paths: GlobSet,
    projects: GlobSet,
    /// The same, in any letter case.
    windows_projects: GlobSet,
    project_patterns: Vec<String>,
}

impl Exclusions {
    pub fn new(paths: &[String], projects: &[String]) -> Result<Self, Error> {
        let mut project_patterns = projects.to_vec();
        project_patterns.sort();
        let (paths, windows_projects) = (compile(paths, false)?, compile(projects, true)?);
        Ok(Self { paths, projects: compile(projects, false)?, windows_projects, project_patterns })
    }

    pub(crate) fn project_patterns(&self) -> &[String] {
        &self.project_patterns
    }

    pub(crate) fn excludes_path(&self, path: &Path) -> bool {
        self.paths.is_match(path)
    }

    pub(crate) fn excludes_project(&self, project: &str) -> bool {
        if folder::is_windows(project) { &self.windows_projects } else { &self.projects }
            .is_match(with_slashes(project))
    }
}

fn with_slashes(path: &str) -> String {
    let mut path = path.replace('\\', "/");
    folder::respell(&mut path);
    path
}

/// A pattern covers what it names and all beneath it; a relative one matches at any depth.
fn compile(patterns: &[String], ignores_case: bool) -> Result<GlobSet, Error> {
    let mut set = GlobSet::builder();
    for pattern in patterns {
        let pattern = with_slashes(pattern);
        let mut spellings = vec![format!("**/{}", pattern.trim_start_matches('/'))];
        if pattern.starts_with('/') {
            spellings[0].clone_from(&pattern);
        }
        // Sources are compared by their real path, which `.`, `..` or a link may hide.
        let real = Path::new(&pattern).canonicalize().or_else(|_| path::absolute(&pattern));
        spellings.extend(real.map(|real| real.to_string_lossy().replace('\\', "/")));
        for spelling in spellings {
            let spelling = spelling.trim_end_matches('/');
            for glob in [spelling.to_owned(), format!("{spelling}/**")] {
                set.add(GlobBuilder::new(&glob).literal_separator(true).case_insensitive(ignores_case).build()?);
            }
        }
    }
    Ok(set.build()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_covers_whole_names_and_what_is_beneath_them() {
        let patterns = ["/work/secret/", "client-*", r"C:\src\bank"].map(String::from);
        let exclusions = Exclusions::new(&[], &patterns).unwrap();
        for folder in ["/work/secret", "/work/secret/api", "/a/client-x/b", r"C:\src\bank\web", r"\\?\c:\Src\bank"] {
            assert!(exclusions.excludes_project(folder), "{folder}");
        }
        for folder in ["/work/secrets", "/other/work/secret", "/a/my-client-x"] {
            assert!(!exclusions.excludes_project(folder), "{folder}");
        }
    }
}
