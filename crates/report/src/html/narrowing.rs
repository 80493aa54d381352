//! Narrowing by project and category, in CSS alone. Both are named by number, so no text of a log enters a rule.

use maud::{Markup, PreEscaped, html};

use crate::phrases::short_project;
use crate::report::Report;
use crate::text::{counted, one_line};

/// The largest projects can be chosen.
pub const PROJECTS: usize = 200;
const NAME_LIMIT: usize = 60;

pub struct Narrowing<'a> {
    projects: Vec<&'a str>,
    categories: Vec<&'a str>,
}

impl<'a> Narrowing<'a> {
    pub fn of(report: &'a Report) -> Self {
        Self {
            projects: report.projects.iter().filter_map(|it| it.project.as_deref()).collect(),
            categories: report.categories.iter().map(|it| it.category.as_str()).collect(),
        }
    }

    /// For `data-project`.
    pub fn project(&self, project: Option<&str>) -> String {
        number(&self.projects, project)
    }

    /// For `data-category`.
    pub fn category(&self, category: Option<&str>) -> String {
        number(&self.categories, category)
    }

    pub fn name(&self, project: Option<&str>) -> String {
        one_line(project.map_or("unknown project", |project| short_project(project, &self.projects)), NAME_LIMIT)
    }

    pub fn controls(&self) -> Markup {
        let mut projects: Vec<_> = self.projects.iter().take(PROJECTS).map(|it| self.name(Some(it))).zip(0..).collect();
        projects.sort_by_key(|(name, _)| name.to_lowercase());
        html! {
            div #narrow {
                label { "Project " select #project {
                    option value="all" { "all" }
                    @for (name, number) in projects { option value=(number) { (name) } }
                } }
                label { "Category " select #category {
                    option value="all" { "all" }
                    @for (name, number) in self.categories.iter().zip(0..) { option value=(number) { (name) } }
                } }
            }
        }
    }

    pub fn rules(&self) -> Markup {
        let choices = [("project", self.projects.len().min(PROJECTS)), ("category", self.categories.len())];
        let rules = choices.into_iter().flat_map(|(kind, count)| {
            (0..count).map(move |number| {
                format!(
                    "body:has(#{kind} [value='{number}']:checked) [data-{kind}]:not([data-{kind}='{number}'])\
                     {{display:none}}\n"
                )
            })
        });
        PreEscaped(rules.collect())
    }
}

fn number(names: &[&str], name: Option<&str>) -> String {
    names.iter().position(|it| Some(*it) == name).map_or_else(|| "none".to_owned(), |index| index.to_string())
}

/// A list of `.item`s that says how many it shows. Those that are `.extra` wait to be asked for, or narrowed to.
pub fn list(items: Markup, noun: &str, [at_first, in_page, all]: [usize; 3], command: &str) -> Markup {
    html! {
        div.list {
            (items)
            p.tally.muted {
                " of " (counted(all as u64, noun)) " shown. "
                @if in_page < all { "This page holds " (in_page) "; " code { (command) } " lists all. " }
                @if at_first < in_page { label.more { input type="checkbox"; " Show more" } }
            }
        }
    }
}
