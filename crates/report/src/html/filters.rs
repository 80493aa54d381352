//! The filters' controls, and the numbers by which the page names projects, agents and categories.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::Offset;
use maud::{Markup, html};

use crate::phrases::short_project;
use crate::plots::day_number;
use crate::report::Report;
use crate::text::one_line;

/// The largest can be chosen.
pub const PROJECTS: usize = 200;
const AGENTS: usize = 30;
const NAME_LIMIT: usize = 60;
/// Stands for all that cannot be chosen.
pub const OTHER: i32 = -1;

pub struct Names<'a> {
    paths: Vec<&'a str>,
    projects: Vec<Option<&'a str>>,
    agents: Vec<&'a str>,
    categories: Vec<&'a str>,
}

impl<'a> Names<'a> {
    pub fn of(report: &'a Report) -> Self {
        let mut calls: BTreeMap<&str, u64> = BTreeMap::new();
        for session in &report.plot_data.sessions {
            *calls.entry(&session.agent).or_default() += session.calls;
        }
        let mut agents: Vec<_> = calls.keys().copied().collect();
        agents.sort_by_key(|agent| Reverse(calls[agent]));
        agents.truncate(AGENTS);
        Self {
            paths: report.projects.iter().filter_map(|it| it.project.as_deref()).collect(),
            projects: report.projects.iter().take(PROJECTS).map(|it| it.project.as_deref()).collect(),
            agents,
            categories: report.categories.iter().map(|it| it.category.as_str()).collect(),
        }
    }

    pub fn project(&self, project: Option<&str>) -> i32 {
        number(&self.projects, &project)
    }

    pub fn agent(&self, agent: &str) -> i32 {
        number(&self.agents, &agent)
    }

    pub fn category(&self, category: Option<&str>) -> i32 {
        category.map_or(OTHER, |category| number(&self.categories, &category))
    }

    pub fn project_name(&self, project: Option<&str>) -> String {
        name(project.map_or("unknown project", |project| short_project(project, &self.paths)))
    }

    pub fn project_names(&self) -> Vec<String> {
        self.projects.iter().map(|&it| self.project_name(it)).collect()
    }

    pub fn agent_names(&self) -> Vec<String> {
        self.agents.iter().copied().map(name).collect()
    }

    pub fn controls(&self) -> Markup {
        let sorted = |names: Vec<String>| {
            let mut options: Vec<_> = names.into_iter().zip(0..).collect();
            options.sort_by_key(|(name, _)| name.to_lowercase());
            options
        };
        let choices = [
            ("Project", "project", sorted(self.project_names())),
            ("Agent", "agent", sorted(self.agent_names())),
            ("Category", "category", self.categories.iter().copied().map(name).zip(0..).collect()),
        ];
        html! {
            div #bar.live {
                form #filters role="search" autocomplete="off" {
                    @for (label, field, options) in choices {
                        label { (label) select name=(field) {
                            option value="" { "all" }
                            @for (name, number) in options { option value=(number) { (name) } }
                        } }
                    }
                    label { "Period" select name="period" {
                        option value="" { "all" }
                        @for days in [7, 30, 90] { option value=(days) { "last " (days) " days" } }
                        option value="dates" { "dates" }
                    } }
                    label.dates hidden { "From" input name="from" type="date"; }
                    label.dates hidden { "To" input name="to" type="date"; }
                    label.search { "Search" input name="search" type="search" placeholder="command, error, id" aria-keyshortcuts="/"; }
                }
                p #scope hidden { span role="status" {} " " button type="reset" form="filters" aria-label="Clear the filters" { "Clear" } }
            }
        }
    }
}

pub fn name(text: &str) -> String {
    one_line(text, NAME_LIMIT)
}

pub fn day(time: Timestamp) -> i32 {
    day_number(Offset::UTC.to_datetime(time).date())
}

fn number<T: PartialEq>(all: &[T], one: &T) -> i32 {
    all.iter().position(|it| it == one).map_or(OTHER, |index| index as i32)
}
