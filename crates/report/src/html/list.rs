//! A list that the script can filter, search and sort, and that says what it leaves out.

use maud::{Markup, html};
use serde_json::json;

use crate::text::{counted, grouped};

/// What the filters look at. None passes every choice.
#[derive(Default)]
pub struct Facets {
    pub project: Option<i32>,
    pub agent: Option<i32>,
    pub category: Option<i32>,
    /// It spans from the first of these to the last. With none, it lies in no period.
    pub days: Option<Vec<i32>>,
}

pub struct Item {
    pub facets: Facets,
    /// One for each order but the first; the largest comes first.
    pub keys: Vec<Option<f64>>,
    pub body: Markup,
}

pub struct List {
    pub noun: &'static str,
    pub all: usize,
    pub at_first: usize,
    /// The most that its items may add to the page.
    pub bytes: usize,
    /// The first names the order in which the items come.
    pub orders: &'static [&'static str],
    /// The command or file that lists all.
    pub whole: &'static str,
}

impl List {
    /// The items come with their ranks, in the order of their claim to the page.
    pub fn of(&self, items: impl Iterator<Item = (usize, Item)>) -> Markup {
        let mut bytes = 0;
        let items = items.map(|(rank, item)| (rank, item.markup())).take_while(|(_, item)| {
            bytes += item.0.len();
            bytes <= self.bytes
        });
        let mut items: Vec<_> = items.collect();
        items.sort_by_key(|(rank, _)| *rank);
        let (leading, further) = items.split_at(items.len().min(self.at_first));
        html! {
            div.list data-noun=(self.noun) data-first=(self.at_first) {
                @if !self.orders.is_empty() {
                    label.order.live { "Sort by " select autocomplete="off" { @for order in self.orders { option { (order) } } } }
                }
                div.items { @for (_, item) in leading { (item) } }
                @if !further.is_empty() {
                    details.rest {
                        summary { (counted(further.len() as u64, &format!("more {}", self.noun))) }
                        @for (_, item) in further { (item) }
                    }
                }
                (left_out(items.len(), self.all, self.noun, self.whole))
            }
        }
    }
}

pub fn left_out(in_page: usize, all: usize, noun: &str, whole: &str) -> Markup {
    html! {
        @if in_page < all {
            p.muted.cut {
                "This page holds " (grouped(in_page as u64)) " of the " (counted(all as u64, noun))
                ", so no filter or search finds the others. " code { (whole) } " lists all."
            }
        }
    }
}

impl Item {
    fn markup(self) -> Markup {
        let Facets { project, agent, category, days } = self.facets;
        let span = days.map(|days| days.iter().min().into_iter().chain(days.iter().max()).copied().collect::<Vec<_>>());
        let keys: Vec<_> = self.keys.iter().map(|key| key.map_or("null".to_owned(), |key| key.to_string())).collect();
        html! {
            div.item data-facets=(json!([project, agent, category, span])) data-keys={ "[" (keys.join(",")) "]" } { (self.body) }
        }
    }
}
