//! The figures and the plots. The script draws each `data-figure` anew for the filters.

use maud::{Markup, PreEscaped, html};

use super::filters::{PROJECTS, name};
use super::list::left_out;
use super::{Page, prose, table};
use crate::phrases;
use crate::plots::{Plot, Plots};
use crate::text::{grouped, rate};

pub fn failures(page: &Page) -> Markup {
    let rows = html! {
        @for it in &page.report.categories {
            tr {
                th scope="row" { (name(&it.category)) div.muted { (phrases::meaning(&it.category)) } }
                td { (grouped(it.findings)) } td { (phrases::affected(it)) } td { (phrases::cost(&it.cost)) }
            }
        }
    };
    html! {
        div data-figure="categories" { (table(&["Category", "Findings", "Affected", "Cost"], rows)) }
        p.muted { (phrases::RATES) }
        div data-figure="chart" { div.plots { @if let Some(plot) = &page.plots.over_time { (picture(plot, None)) } } }
    }
}

pub fn patterns(plots: &Plots) -> Option<Markup> {
    (!plots.overview.is_empty()).then(|| html! { div.plots { @for plot in &plots.overview { (picture(plot, None)) } } })
}

pub fn sessions(page: &Page) -> Option<Markup> {
    let in_page = page.timelines.sessions.len();
    (in_page > 0).then(|| {
        html! {
            div data-figure="sessions" {
                p.muted { (phrases::TIMELINES) }
                div.plots {
                    @for plot in &page.plots.timelines { (picture(plot, Some(page.names.project_name(plot.project.as_deref())))) }
                }
            }
            div.live { (left_out(in_page, page.report.plot_data.sessions.len(), "session", "failstream sql 'SELECT * FROM sessions'")) }
        }
    })
}

pub fn picture(plot: &Plot, project: Option<String>) -> Markup {
    html! {
        figure {
            figcaption {
                h3 { (prose(&plot.title)) }
                p.muted { @if let Some(project) = project { (project) " · " } (prose(&plot.caption)) }
            }
            div role="img" aria-label=(name(&plot.title)) { (PreEscaped(&plot.svg)) }
        }
    }
}

pub fn projects(page: &Page) -> Markup {
    let all = &page.report.projects;
    let rows = html! {
        @for it in all.iter().take(PROJECTS) {
            tr {
                th scope="row" { (page.names.project_name(it.project.as_deref())) }
                td { (grouped(it.sessions)) } td { (rate(it.failed_calls, it.calls_with_outcome)) } td { (grouped(it.findings)) }
            }
        }
    };
    html! {
        p.muted { (phrases::FAILED_CALLS) }
        div data-figure="projects" { (table(&["Project", "Sessions", "Failed calls", "Findings"], rows)) }
        (left_out(all.len().min(PROJECTS), all.len(), "project", "report.json"))
        div data-figure="agents" {}
    }
}
