//! What the script reads, as JSON. `script/data.js` has its types.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, PreEscaped};
use serde_json::{Value, json};

use super::Page;
use super::filters::name;
use crate::phrases;
use crate::plots::{ENOUGH_CALLS, ENOUGH_PERCENT, ENOUGH_THREADS, day_number, period_start};

const CELL_BYTES: usize = 1_500_000;
/// Where single days would take too much room, they are added up over one of these.
const PERIODS: [i32; 4] = [1, 7, 28, 364];

pub fn json(page: &Page) -> Markup {
    let report = page.report;
    let measures: BTreeSet<_> = report.plot_data.days.iter().map(|it| it.measure.as_str()).collect();
    let measures: Vec<_> = measures.into_iter().collect();
    let mut summed = (1, json!([]));
    for period in PERIODS {
        summed = (period, cells(page, &measures, period));
        if embedded(&summed.1).len() <= CELL_BYTES {
            break;
        }
    }
    let categories = report.categories.iter().map(|it| {
        let (meaning, cost) = (phrases::meaning(&it.category), phrases::cost(&it.cost));
        let enough = if it.unit == "calls" { ENOUGH_CALLS } else { ENOUGH_THREADS };
        json!({ "key": it.category, "name": name(&it.category), "unit": it.unit, "enough": enough, "meaning": meaning, "cost": cost })
    });
    let causes = report.spend.causes.iter().map(|it| json!({ "key": it.key, "meaning": it.meaning() }));
    PreEscaped(embedded(&json!({
        "projects": page.names.project_names(),
        "agents": page.names.agent_names(),
        "categories": categories.collect::<Vec<_>>(),
        "causes": causes.collect::<Vec<_>>(),
        "pricesDate": report.spend.prices_date,
        "enoughCalls": ENOUGH_CALLS,
        "enoughPercent": ENOUGH_PERCENT,
        "measures": measures,
        "period": summed.0,
        "cells": summed.1,
        "sessions": page.timelines.sessions,
    })))
}

/// Each is a project, an agent, the first day of a period, and an amount for each measure.
fn cells(page: &Page, measures: &[&str], period: i32) -> Value {
    let mut cells: BTreeMap<_, Vec<i64>> = BTreeMap::new();
    let sites =
        page.report.plot_data.days.chunk_by(|one, other| one.project == other.project && one.agent == other.agent);
    for rows in sites {
        let (project, agent) = (page.names.project(rows[0].project.as_deref()), page.names.agent(&rows[0].agent));
        for row in rows {
            let day = row.day.map(|day| period_start(day_number(day), period));
            let amounts = cells.entry((project, agent, day)).or_insert_with(|| vec![0; measures.len()]);
            if let Ok(index) = measures.binary_search(&row.measure.as_str()) {
                amounts[index] = amounts[index].saturating_add(row.amount);
            }
        }
    }
    cells.into_iter().map(|((project, agent, day), amounts)| json!([project, agent, day, amounts])).collect()
}

/// With no `<`, the text cannot end its element.
pub fn embedded(value: &Value) -> String {
    serde_json::to_string(value).unwrap_or_default().replace('<', "\\u003c")
}
