//! The specifier of a `Read(...)` or `Edit(...)` rule: an anchor, then a gitignore pattern.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::paths::below;

/// The folders that a pattern can start from.
pub(super) struct Anchors<'a> {
    pub home: &'a str,
    /// What a single leading `/` means in the rule's file.
    pub settings: &'a str,
    pub cwd: &'a str,
}

#[derive(Debug, Clone, Copy)]
enum Anchor {
    Root,
    Home,
    Settings,
    Cwd,
}

#[derive(Debug, Clone)]
pub(super) struct PathPattern {
    /// Written with `!`: takes paths back out of earlier rules.
    pub negated: bool,
    anchor: Anchor,
    /// `None` stands for the anchor and all under it.
    glob: Option<Gitignore>,
    restricts: bool,
}

impl PathPattern {
    /// `restricts` is true for deny and ask rules, which reach further than allow rules.
    pub fn parse(specifier: &str, restricts: bool) -> Option<Self> {
        let negated = specifier.starts_with('!');
        let specifier = specifier.strip_prefix('!').unwrap_or(specifier).trim_end_matches(' ');
        let (anchor, rest) = [("//", Anchor::Root), ("~/", Anchor::Home), ("/", Anchor::Settings), ("./", Anchor::Cwd)]
            .into_iter()
            .find_map(|(mark, anchor)| Some((anchor, specifier.strip_prefix(mark)?)))
            .unwrap_or((Anchor::Cwd, specifier));
        if rest == "**" {
            return Some(Self { negated, anchor, glob: None, restricts });
        }
        let folder = rest.strip_suffix("/**");
        // `src/**` is the top-level `src` as an allow rule, but any `src` as a deny rule.
        let rooted = !matches!(anchor, Anchor::Cwd) || (folder.is_some() && !restricts);
        let body = folder.unwrap_or(rest).replace('{', "\\{").replace('}', "\\}");
        let line = if rooted { format!("/{body}") } else { body };
        let mut builder = GitignoreBuilder::new(".");
        builder.case_insensitive(true).ok()?.add_line(None, &line).ok()?;
        Some(Self { negated, anchor, glob: Some(builder.build().ok()?), restricts })
    }

    pub fn matches(&self, path: &str, anchors: &Anchors) -> bool {
        let folder = match self.anchor {
            Anchor::Root => "/",
            Anchor::Home => anchors.home,
            Anchor::Settings => anchors.settings,
            Anchor::Cwd => anchors.cwd,
        };
        let Some(rest) = below(path, folder) else { return false };
        let Some(glob) = &self.glob else { return true };
        // A log does not say whether the path was a folder, so the stricter reading is taken.
        let mut is_folder = self.restricts;
        let mut rest = rest;
        while !rest.is_empty() {
            if glob.matched(rest, is_folder).is_ignore() {
                return true;
            }
            rest = rest.rsplit_once('/').map_or("", |(parent, _)| parent);
            is_folder = true;
        }
        false
    }
}
