//! What the requests cost, by project, day and so on, or by cause.

use std::collections::BTreeMap;
use std::str::FromStr;

use anyhow::Result;
use failstream_report::bill::{Cause, Line, OwnTotal, Part, Spend};
use serde::Deserialize;

use crate::analysis::Analysis;

/// Of each cause.
const PARTS: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum By {
    /// A column of `session_costs`.
    Column(&'static str),
    Tag(String),
    Cause,
}

impl FromStr for By {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (word, key) = text.trim().split_once(':').unwrap_or((text.trim(), ""));
        Ok(match (word.to_lowercase().as_str(), key) {
            ("project", "") => Self::Column("project"),
            ("day", "") => Self::Column("day"),
            ("model", "") => Self::Column("model"),
            ("agent", "") => Self::Column("agent"),
            ("session", "") => Self::Column("session_id"),
            ("cause", "") => Self::Cause,
            ("tag", key) if !key.is_empty() => Self::Tag(key.to_owned()),
            _ => return Err("it must be project, day, model, agent, session, cause or tag:KEY"),
        })
    }
}

const SUMS: &str = "sum(requests) AS requests, sum(input_tokens) AS input_tokens, sum(cache_read_tokens) AS cache_read_tokens, \
    sum(cache_write_tokens) AS cache_write_tokens, sum(output_tokens) AS output_tokens, sum(nanos) / 1e9 AS usd, \
    sum(unpriced_requests) AS unpriced_requests";

impl Analysis {
    /// The costliest first, but days in their order.
    pub fn bill_by_column(&self, column: &str) -> Result<Vec<Line>> {
        let order = if column == "day" { "key" } else { "usd DESC NULLS LAST, key" };
        Ok(self
            .engine
            .rows(&format!("SELECT {column} AS key, {SUMS} FROM session_costs GROUP BY 1 ORDER BY {order}"), &[])?)
    }

    /// A session with several values of the tag counts once, under all of them together.
    pub fn bill_by_tag(&self, key: &str) -> Result<Vec<Line>> {
        let sql = format!(
            "SELECT t.value AS key, {SUMS} FROM session_costs c LEFT JOIN (SELECT session_id, \
             array_to_string(array_sort(array_agg(value)), ',') AS value FROM session_tags WHERE key = $1 GROUP BY 1) t \
             ON t.session_id = c.session_id GROUP BY 1 ORDER BY usd DESC NULLS LAST, key"
        );
        Ok(self.engine.rows(&sql, &[key])?)
    }

    /// The costliest first.
    pub fn causes(&self) -> Result<Vec<Cause>> {
        #[derive(Deserialize)]
        struct Row {
            cause: String,
            part: Option<String>,
            nanos: i64,
        }
        let sql = "SELECT cause, part, sum(nanos) AS nanos FROM session_causes GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2";
        let mut causes = BTreeMap::<String, (i64, Vec<Part>)>::new();
        for Row { cause, part, nanos } in self.engine.rows(sql, &[])? {
            let (sum, parts) = causes.entry(cause).or_default();
            *sum = sum.saturating_add(nanos);
            parts.extend(part.filter(|_| parts.len() < PARTS).map(|key| Part { key, usd: nanos as f64 / 1e9 }));
        }
        let sql = format!(
            "SELECT subject AS key, sum(nanos) / 1e9 AS usd FROM costly_outputs WHERE subject IS NOT NULL \
             GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {PARTS}"
        );
        let mut worst = Some(self.engine.rows(&sql, &[])?);
        let cause = |(key, (nanos, parts)): (String, (i64, _))| Cause {
            worst: worst.take_if(|_| key == "tool_output").unwrap_or_default(),
            is_estimate: key != "output",
            usd: nanos as f64 / 1e9,
            key,
            parts,
        };
        let mut causes: Vec<_> = causes.into_iter().filter(|(_, (nanos, _))| *nanos > 0).map(cause).collect();
        causes.sort_by(|one, other| other.usd.total_cmp(&one.usd));
        Ok(causes)
    }

    /// The total, and what a reader must know of it. `causes` is left empty.
    pub fn spend(&self) -> Result<Spend> {
        #[derive(Deserialize)]
        struct Row {
            model: Option<String>,
            nanos: Option<i64>,
            requests: u64,
            unpriced_requests: u64,
        }
        let sql = "SELECT model, sum(nanos) AS nanos, sum(requests) AS requests, sum(unpriced_requests) AS unpriced_requests \
                   FROM session_costs GROUP BY 1 ORDER BY 4 DESC, 1";
        let models: Vec<Row> = self.engine.rows(sql, &[])?;
        let unpriced = || models.iter().filter(|it| it.unpriced_requests > 0);
        let sql = "SELECT count(*) AS sessions, sum(client_nanos) / 1e9 AS client_usd, sum(nanos) / 1e9 AS usd FROM client_totals \
                   HAVING count(*) > 0";
        Ok(Spend {
            usd: models.iter().filter_map(|it| it.nanos).reduce(i64::saturating_add).map(|nanos| nanos as f64 / 1e9),
            requests: models.iter().map(|it| it.requests).sum(),
            unpriced_requests: unpriced().map(|it| it.unpriced_requests).sum(),
            unpriced_models: unpriced().map(|it| it.model.clone()).collect(),
            prices_date: failstream_queries::PriceList::built_in()?.date,
            client_total: self.engine.rows::<OwnTotal>(sql, &[])?.pop(),
            causes: Vec::new(),
        })
    }
}
