//! The totals, the plots and the projects.

use maud::{Markup, PreEscaped, html};

use super::narrowing::{Narrowing, PROJECTS, list};
use super::{prose, table};
use crate::phrases;
use crate::plots::{Plot, Plots};
use crate::report::Report;
use crate::text::{grouped, one_line, rate};

const PROJECTS_AT_FIRST: usize = 10;

pub fn failures(report: &Report, plots: &Plots) -> Markup {
    let rows = html! {
        @for it in &report.categories {
            tr {
                th scope="row" { (it.category) div.muted { (phrases::meaning(&it.category)) } }
                td { (grouped(it.findings)) } td { (phrases::affected(it)) } td { (phrases::cost(&it.cost)) }
            }
        }
    };
    html! {
        p.muted { (phrases::RATES) " Narrowing does not change this section." }
        (table(&["Category", "Findings", "Affected", "Cost"], rows))
        div.plots { @for plot in &plots.overview { figure { (picture(plot, None)) } } }
    }
}

pub fn sessions(plots: &Plots, narrowing: &Narrowing) -> Option<Markup> {
    let count = plots.timelines.len();
    let figures = html! {
        div.plots {
            @for plot in &plots.timelines {
                @let project = plot.project.as_deref();
                figure.item data-project=(narrowing.project(project)) { (picture(plot, Some(narrowing.name(project)))) }
            }
        }
    };
    (count > 0).then(|| html! { p.muted { (phrases::TIMELINES) } (list(figures, "session", [count; 3], "")) })
}

pub fn picture(plot: &Plot, project: Option<String>) -> Markup {
    html! {
        figcaption {
            h3 { (plot.title) }
            p.muted { @if let Some(project) = project { (project) " · " } (prose(&plot.caption)) }
        }
        div role="img" aria-label=(plot.title) { (PreEscaped(&plot.svg)) }
    }
}

pub fn projects(report: &Report, narrowing: &Narrowing) -> Markup {
    let all = report.projects.len();
    let rows = html! {
        @for (index, it) in report.projects.iter().take(PROJECTS).enumerate() {
            @let project = it.project.as_deref();
            tr.item.extra[index >= PROJECTS_AT_FIRST] data-project=(narrowing.project(project)) {
                th scope="row" title=[project.map(|path| one_line(path, 300))] { (narrowing.name(project)) }
                td { (grouped(it.sessions)) } td { (rate(it.failed_calls, it.calls_with_outcome)) } td { (grouped(it.findings)) }
            }
        }
    };
    let table = table(&["Project", "Sessions", "Failed calls", "Findings"], rows);
    html! {
        p.muted { (phrases::FAILED_CALLS) }
        (list(table, "project", [PROJECTS_AT_FIRST, all.min(PROJECTS), all], "report.json"))
    }
}
