//! Replays the controller at its configured thresholds, and at others.

use anyhow::Result;
use failstream_engine::Variant;
use failstream_study::controller::{Firing, Handoff, RULES, Trial, trial};
use failstream_study::{Cluster, Group};
use serde::Deserialize;

use crate::analysis::Analysis;
use crate::study;

const FIRINGS: &str = "SELECT * FROM controller_outcomes ORDER BY started_at NULLS FIRST, thread_id, step";
const USUAL_WASTE: &str =
    "SELECT coalesce(avg(CASE WHEN failures > 0 OR repeats > 1 THEN 1.0 ELSE 0.0 END), 0) AS share FROM step_facts";
const RECENT_CALLS: &str = "SELECT concat_ws(' ', c.tool, c.target) AS call, \
                                   coalesce(k.failure_line, nullif(btrim(left(g.line, 200)), ''), g.family) AS failure \
                            FROM call_facts c \
                            LEFT JOIN failure_groups g ON g.call_id = c.call_id LEFT JOIN checks k ON k.call_id = c.call_id \
                            WHERE c.thread_id = $1 AND CAST(CAST($2 AS VARCHAR) AS BIGINT) - c.step BETWEEN 0 AND 19 \
                            ORDER BY c.position DESC";
/// Of what was tried, and of what failed.
const HANDOFF_LINES: usize = 4;

pub fn replay(analysis: &Analysis) -> Result<Vec<Trial>> {
    #[derive(Deserialize)]
    struct Usual {
        share: f64,
    }
    let sessions = study::sessions(analysis)?;
    let group = &Group::new(String::new(), &sessions, Cluster::Session);
    let Analysis { engine, catalog, .. } = analysis;
    let configured: Vec<Firing> = engine.rows(FIRINGS, &[])?;
    let usual_waste = engine.rows::<Usual>(USUAL_WASTE, &[])?.pop().map_or(0.0, |it| it.share);
    // The rules do not affect each other, so one run tries another value for each.
    let variant = |choice: usize| -> Result<Variant> {
        let mut catalog = catalog.clone();
        RULES
            .iter()
            .try_for_each(|(_, name, values)| catalog.set_threshold(&format!("controller.{name}"), values[choice]))?;
        Ok(Variant { catalog, changed: "controller".to_owned(), rows: None })
    };
    let others: Vec<Vec<Firing>> = engine.rows_in_variants([variant(0)?, variant(1)?], FIRINGS, || ())?;
    let mut trials = Vec::new();
    for (rule, name, values) in RULES {
        let value = catalog.threshold(&format!("controller.{name}")).unwrap_or_default();
        let handoff = configured.iter().rfind(|it| it.rule == rule).map(|it| handoff(analysis, it)).transpose()?;
        trials.push(Trial {
            is_configured: true,
            handoff,
            ..trial(group, (rule, name), value, &configured, usual_waste)
        });
        let others = values.into_iter().zip(&others).filter(|(other, _)| *other != value);
        trials.extend(others.map(|(value, firings)| trial(group, (rule, name), value, firings, usual_waste)));
    }
    Ok(trials)
}

fn handoff(analysis: &Analysis, firing: &Firing) -> Result<Handoff> {
    #[derive(Deserialize)]
    struct Recent {
        call: String,
        failure: Option<String>,
    }
    let recent: Vec<Recent> = analysis.engine.rows(RECENT_CALLS, &[&firing.thread_id, &firing.step.to_string()])?;
    let latest = |line: fn(&Recent) -> Option<String>| {
        let mut lines: Vec<String> = Vec::new();
        for line in recent.iter().filter_map(line) {
            if lines.len() < HANDOFF_LINES && !lines.contains(&line) {
                lines.insert(0, line);
            }
        }
        lines
    };
    Ok(Handoff {
        session_id: firing.session_id.clone(),
        step: firing.step,
        tried: latest(|it| Some(it.call.clone())),
        failed: latest(|it| Some(format!("{} ({})", it.failure.as_ref()?, it.call))),
    })
}
