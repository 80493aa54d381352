//! Reads all that the views say of a site, so that another thread can judge it.

use std::collections::BTreeMap;

use anyhow::Result;
use failstream_ratchet::{History, Judgement, MarkedCall, PatternCall, ProposalInputs, Standing};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::past_calls::Batch;
use crate::site::Site;

pub struct Evidence<'a> {
    site: Site,
    calls: History,
    patterns: Vec<PatternCall>,
    changes: Vec<&'a Standing>,
    /// Only if there are changes to measure.
    marked: Vec<MarkedCall>,
    newest_call_at: Option<Timestamp>,
    worked: BTreeMap<String, Timestamp>,
}

/// What is kept of a site between commands.
#[derive(Serialize, Deserialize)]
pub struct Judged {
    pub judgement: Judgement,
    /// The project's, from which the worth of its evidence is measured.
    pub newest_call_at: Option<Timestamp>,
    /// When each program, and each family of commands, last worked.
    pub worked: BTreeMap<String, Timestamp>,
}

pub fn in_force<'a>(site: &Site, standing: &'a [Standing]) -> Vec<&'a Standing> {
    standing.iter().filter(|it| it.edits.is_some() && !it.project.is_empty() && Site::of(it) == *site).collect()
}

impl<'a> Evidence<'a> {
    pub fn read(batch: &Batch, standing: &'a [Standing]) -> Result<Vec<Self>> {
        #[derive(Deserialize)]
        struct Newest {
            project: String,
            at: Option<Timestamp>,
        }
        #[derive(Deserialize)]
        struct Worked {
            project: String,
            command: String,
            last_at: Timestamp,
        }
        let Batch { engine, sites } = batch;
        let sql = "SELECT coalesce(project, '') AS project, max(last_call_at) AS at FROM session_totals GROUP BY 1";
        let newest: BTreeMap<_, _> =
            engine.rows::<Newest>(sql, &[])?.into_iter().map(|it| (it.project, it.at)).collect();
        let sql = "SELECT * FROM proposal_evidence WHERE project BETWEEN $1 AND $2 \
                   ORDER BY started_at, call_id, detail, fix";
        let [agent, range @ ..] = batch.parameters();
        let mut patterns: BTreeMap<String, Vec<PatternCall>> = BTreeMap::new();
        for call in engine.rows::<PatternCall>(sql, &range)?.into_iter().filter(|call| call.concerns(agent)) {
            patterns.entry(call.incident.project.clone()).or_default().push(call);
        }
        let sql = "SELECT * FROM working_commands WHERE agent = $1 AND project BETWEEN $2 AND $3";
        let mut worked: BTreeMap<String, BTreeMap<_, _>> = BTreeMap::new();
        for Worked { project, command, last_at } in engine.rows(sql, &batch.parameters())? {
            worked.entry(project).or_default().insert(command, last_at);
        }
        let mut calls = batch.calls(None)?;
        let of_site = |site: &Site| {
            let changes = in_force(site, standing);
            let sql = "SELECT * FROM marked_calls WHERE agent = $1 AND project = $2 ORDER BY started_at, call_id";
            Ok(Self {
                site: site.clone(),
                // Sessions with no known project have no files to change.
                calls: calls.remove(&site.project).filter(|_| !site.project.is_empty()).unwrap_or_default(),
                patterns: patterns.remove(&site.project).unwrap_or_default(),
                marked: if changes.is_empty() {
                    Vec::new()
                } else {
                    engine.rows(sql, &[&site.agent, &site.project])?
                },
                changes,
                newest_call_at: newest.get(&site.project).copied().flatten(),
                worked: worked.remove(&site.project).unwrap_or_default(),
            })
        };
        sites.iter().map(of_site).collect()
    }

    pub fn judge(self, inputs: &ProposalInputs) -> (Site, Judged) {
        let Self { site, calls, patterns, changes, marked, newest_call_at, worked } = self;
        let judgement = Judgement::of(&site.with_calls(calls), &patterns, &changes, &marked, inputs);
        (site, Judged { judgement, newest_call_at, worked })
    }
}
