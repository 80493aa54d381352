//! A starting classifier for a group of failures.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use failstream_policy::edit::replace_file;
use log::info;
use serde::{Deserialize, Serialize};

use crate::analysis::Analysis;
use crate::config::Config;
use crate::ids;

#[derive(Deserialize)]
struct FailureGroup {
    group_id: String,
    outcome: String,
    family: String,
    message: String,
}

#[derive(Serialize)]
pub struct Drafted {
    pub classifier: String,
    pub file: PathBuf,
}

pub fn write(analysis: &Analysis, config: &Config, typed: &str) -> Result<Drafted> {
    let sql = "SELECT DISTINCT group_id, outcome, family, message FROM failure_groups ORDER BY 1, 2";
    let group = ids::find(typed, analysis.engine.rows::<FailureGroup>(sql, &[])?, |group| &group.group_id)?
        .with_context(|| format!("there is no group {typed}; `failstream taxonomy leftovers` lists them"))?;
    let folder = config.classifier_folder()?;
    let is_loaded = folder.is_some();
    let folder = folder
        .or_else(|| Some(config.path.parent()?.join("classifiers")))
        .context("there is no home folder; pass --config")?;
    let classifier = format!("draft.{}", group.group_id);
    let file = folder.join(format!("{}.sql", group.group_id));
    ensure!(!file.exists(), "cannot write {}: it exists already", file.display());
    replace_file(&file, None, Some(&text(&classifier, &group)))
        .with_context(|| format!("cannot write {}", file.display()))?;
    if !is_loaded {
        let config = config.path.display();
        info!("To use it, add these lines to {config}:\n[classifiers]\nfolder = \"classifiers\"");
    }
    Ok(Drafted { classifier, file })
}

fn text(classifier: &str, group: &FailureGroup) -> String {
    let family = match group.family.split_once('/').map_or(group.family.as_str(), |(_, cause)| cause) {
        "none" => "subcause IS NULL".to_owned(),
        family => format!("'{}' IN (cause, subcause)", family.replace('\'', "''")),
    };
    let message = match group.message.as_str() {
        "" => r"^(Exit code \d+)?\s*$".to_owned(),
        message => pattern(message),
    };
    format!(
        "-- id: {classifier}\n\
         -- version: 1\n\
         -- purpose: A draft. Say here what these failures are, and give it an id of your own.\n\
         -- threshold: min_calls = 1, calls that a session needs\n\
         -- false alarms: Not checked yet; `failstream taxonomy --sample 30` draws calls to read.\n\
         SELECT session_id AS finding_key, call_id, 'A failure of the group {}' AS summary\n\
         FROM calls\n\
         WHERE outcome = '{}' AND {family}\n  \
           AND regexp_like(coalesce(error, ''), '{message}')\n\
         QUALIFY count(*) OVER (PARTITION BY session_id) >= ${{min_calls}}\n",
        group.group_id, group.outcome
    )
}

/// Matches the messages that were normalized to this one. Nothing in it can end the SQL string.
fn pattern(message: &str) -> String {
    let piece = |character: char| match character {
        '…' => ".*".to_owned(),
        ' ' => r"\s+".to_owned(),
        '\'' => r"\x27".to_owned(),
        _ if character.is_ascii_graphic() => regex::escape(&character.to_string()),
        _ => format!(r"\x{{{:x}}}", u32::from(character)),
    };
    message.chars().map(piece).collect()
}
