//! The result of `trends`, in words.

use failstream_study::Estimate;
use failstream_study::trend::{FALSE_ALARMS, MIN_SESSIONS, Side, Trend, Trends, Verdict};
use serde::Serialize;

use crate::text::{counted, grouped, one_line, percent};
use crate::{Error, Listing};

const NAME_LIMIT: usize = 60;

#[derive(Serialize)]
pub struct Row<'a> {
    #[serde(flatten)]
    trend: &'a Trend,
    /// Only of a change.
    summary: Option<String>,
}

/// `by` is `week`, `model`, `client` or `tag:KEY`.
pub fn rows<'a>(trends: &'a Trends, by: &str) -> Vec<Row<'a>> {
    trends.rows.iter().map(|trend| Row { trend, summary: trend.is_change().then(|| summary(trend, by)) }).collect()
}

pub fn page(trends: &Trends, by: &str, width: Option<u16>) -> Result<String, Error> {
    let (changes, others): (Vec<_>, Vec<_>) = trends.rows.iter().partition(|it| it.is_change());
    let judged: Vec<_> = others.into_iter().filter(|it| it.difference.is_some()).collect();
    if changes.is_empty() && judged.is_empty() {
        return Ok(format!(
            "There is too little to compare by {}: it takes {MIN_SESSIONS} sessions on each side that did the same kind of work.\n",
            one_line(by, NAME_LIMIT)
        ));
    }
    let change = |it: &&Trend| {
        let side = |side: &Side| {
            let counts = format!("{} of {}", grouped(side.failures), counted(side.opportunities, "call"));
            format!("  {}: {counts} in {}\n", span(side, by), counted(side.sessions, "session"))
        };
        format!(
            "{}\n{}{}  difference: {}\n\n",
            summary(it, by),
            side(&it.before),
            side(&it.after),
            points(it.difference)
        )
    };
    let mut text: String = changes.iter().map(change).collect();
    if !judged.is_empty() {
        let row = |it: &&Trend| {
            let measure = it.agent.iter().cloned().chain([it.measure.replace('_', " ")]).collect::<Vec<_>>().join(" ");
            serde_json::json!({
                "measure": measure, "from": span(&it.before, by), "to": span(&it.after, by),
                "before": percent(it.before.rate), "after": percent(it.after.rate), "difference": points(it.difference),
                "sessions": format!("{} and {}", grouped(it.before.sessions), grouped(it.after.sessions)),
            })
        };
        let table =
            Listing::of("measure from to sessions before after difference", &Vec::from_iter(judged.iter().map(row)))?;
        let heading = if changes.is_empty() { "Nothing changed measurably." } else { "No measurable change in these:" };
        text += &format!("{heading}\n{}\n", table.table(width));
    }
    Ok(format!(
        "{text}Rates compare the same kind of work. The intervals allow for {}: with no real change,\n\
         the chance that any is named is at most {:.0}%.\n",
        counted(trends.comparisons.max(1) as u64, "comparison"),
        100.0 * FALSE_ALARMS
    ))
}

fn summary(trend: &Trend, by: &str) -> String {
    let (before, after) = (trend.before.rate, trend.after.rate);
    let verb = match after / before {
        0.45..0.55 => "halved",
        1.85..2.2 => "doubled",
        2.75..3.3 => "tripled",
        _ if trend.verdict == Verdict::Worse => "rose",
        _ => "fell",
    };
    let (from, to) = (span(&trend.before, by), one_line(&trend.to, NAME_LIMIT));
    let place = match by {
        "week" => format!("in the week of {to}"),
        "client" => format!("with client {} {to}", one_line(trend.agent.as_deref().unwrap_or_default(), NAME_LIMIT)),
        "model" => format!("with model {to}, against {from}"),
        tag => format!("with {}={to}, against {from}", one_line(tag.trim_start_matches("tag:"), NAME_LIMIT)),
    };
    let mut measure = trend.measure.replace('_', " ");
    measure.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    format!("{measure} {verb} {place}: from {} to {} of calls.", percent(before), percent(after))
}

fn span(side: &Side, by: &str) -> String {
    match &side.groups[..] {
        [only] => one_line(only, NAME_LIMIT),
        [first, .., last] if matches!(by, "week" | "client") => {
            format!("{} to {}", one_line(first, NAME_LIMIT), one_line(last, NAME_LIMIT))
        }
        _ => "the others".to_owned(),
    }
}

fn points(difference: Option<Estimate>) -> String {
    let Some(Estimate { estimate: Some(estimate), low: Some(low), high: Some(high) }) = difference else {
        return String::new();
    };
    let decimals = if high - low < 0.02 { 2 } else { 1 };
    format!("{:+.decimals$} points ({:+.decimals$} to {:+.decimals$})", 100.0 * estimate, 100.0 * low, 100.0 * high)
}
