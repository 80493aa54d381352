//! What `check` holds against its limits: the findings, and the faults of a repository's settings.

use std::collections::HashMap;
use std::fs;
use std::path::{self, Path};

use anyhow::{Result, ensure};
use failstream_engine::Scope;
use failstream_model::digest;
use failstream_policy::claude_code::{Locations, Policy};
use failstream_report::Finding;
use failstream_report::gate::{Item, Unit};

use crate::analysis::Analysis;
use crate::setup::{Setup, holds_secret};

/// With the number of sessions that were looked at.
pub fn items(setup: &Setup, scope: Scope, repository: &Path) -> Result<(Vec<Item>, usize)> {
    let (mut items, mut sessions) = (Vec::new(), 0);
    if !setup.lacks_store() {
        let analysis = Analysis::open(setup, scope)?;
        let (findings, mut units) = (analysis.findings()?, HashMap::<_, Vec<_>>::new());
        for unit in analysis.engine.rows::<Unit>("SELECT * FROM finding_units", &[])? {
            units.entry(unit.finding_id.clone()).or_default().push(unit);
        }
        let counted = findings.into_iter().filter(|it| !it.is_experimental);
        items.extend(counted.map(|it| item(units.remove(&it.finding_id).unwrap_or_default(), it)));
        sessions = analysis.session_ids()?.len();
    }
    items.extend(settings_faults(setup, repository)?);
    Ok((items, sessions))
}

fn fingerprint(classifier: &str, text: &str) -> String {
    format!("{:016x}", digest(&format!("{classifier}\n{text}")))
}

fn item(units: Vec<Unit>, finding: Finding) -> Item {
    let summary = finding.summary.unwrap_or_default();
    // Counts differ from run to run. Digits in a quoted command are part of it.
    let pieces = summary.split('`').enumerate();
    let gist: String = pieces
        .flat_map(|(index, piece)| piece.chars().filter(move |it| index % 2 == 1 || !it.is_ascii_digit()))
        .collect();
    Item {
        id: finding.finding_id,
        fingerprint: fingerprint(&finding.classifier, &gist),
        classifier: finding.classifier,
        summary,
        source_path: finding.source_path,
        source_line: finding.source_line,
        units,
    }
}

/// Only of the repository's own files: the machine's, and whom it trusts, are no part of what is checked.
fn settings_faults(setup: &Setup, repository: &Path) -> Result<Vec<Item>> {
    ensure!(repository.is_dir(), "the repository {} is no folder", repository.display());
    let (root, redactor) = (path::absolute(repository)?, setup.redactor()?);
    let locations =
        Locations { project: root.clone(), home: None, config_dir: None, managed_dir: None, extra_settings: None };
    let mut files = locations.read_settings();
    files.iter_mut().for_each(|file| file.untrusted = false);
    let faults = Policy::from_files(&root, None, files).audit([], |text| holds_secret(&redactor, text));
    let items = faults.into_iter().map(|fault| {
        let classifier = format!("settings.{}", serde_json::json!(fault.kind).as_str().unwrap_or_default());
        let written = fault.rule.as_ref().map(|rule| serde_json::json!(rule).to_string());
        let line = written
            .and_then(|rule| fs::read_to_string(&fault.file).ok()?.lines().position(|line| line.contains(&rule)));
        let rule = fault.rule.map(|rule| format!("`{rule}`: ")).unwrap_or_default();
        let fingerprint = fingerprint(
            &classifier,
            &format!("{}\n{rule}", fault.file.strip_prefix(&root).unwrap_or(&fault.file).display()),
        );
        Item {
            id: format!("s-{}", &fingerprint[..12]),
            fingerprint,
            classifier,
            summary: format!("{rule}{}", fault.reason),
            source_path: Some(fault.file.to_string_lossy().into_owned()),
            source_line: line.map(|index| index as u64 + 1),
            units: Vec::new(),
        }
    });
    Ok(items.collect())
}
