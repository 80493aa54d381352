//! Whether the hook is installed, trusted and at work, for each agent.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, anyhow};
use failstream_hook::{Client, Home};
use failstream_ratchet::{Installation, Ledger, Standing};
use failstream_report::text::counted;
use jiff::Timestamp;
use serde::Serialize;

use crate::hook::current_project;
use crate::{Setup, folders};

const LATELY: Duration = Duration::from_secs(7 * 86_400);

#[derive(Debug, Serialize)]
pub struct Check {
    agent: &'static str,
    check: &'static str,
    status: Status,
    advice: String,
}

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    Warning,
    Broken,
}

type Finding = (Status, String);

/// It changes nothing, and needs no store.
pub fn examine(setup: &Setup) -> Result<Vec<Check>> {
    let home = Home::find(setup.store.as_deref()).map_err(|error| anyhow!(error))?;
    let ledger = if setup.lacks_store() { None } else { Some(Ledger::read_only(&setup.store()?)?) };
    let standing = ledger.as_ref().map(Ledger::standing).unwrap_or_default();
    let is_compiled = ledger.as_ref().map_or_else(|| home.compiled().is_ok(), Ledger::is_published);
    let mut checks = Vec::new();
    for client in Client::ALL {
        let own: Vec<&Standing> = standing.iter().filter(|it| it.proposal.agent == client.name()).collect();
        let places: Vec<_> = own.iter().filter_map(|it| Installation::of(&it.proposal)).collect();
        let lessons: Vec<_> = own.into_iter().filter(|it| it.edits.is_some() && it.proposal.is_in_hook()).collect();
        let has_run = home.last_run(client).is_some();
        let is_in_use = !places.is_empty() || has_run;
        let findings = [
            ("installed", Some(installed(client, &places, lessons.len(), has_run))),
            ("trusted", (!places.is_empty()).then(|| trusted(client, &places, has_run)).transpose()?),
            ("has_run", is_in_use.then(|| ran(client, &home))),
            ("lessons", (is_in_use || !lessons.is_empty()).then(|| given(&lessons, &home, is_compiled))),
            (
                "trouble",
                trouble(client, &home)?
                    .or_else(|| is_in_use.then(|| (Status::Ok, "It has met none in the last week.".into()))),
            ),
        ];
        let found = findings.into_iter().filter_map(|(check, finding)| Some((check, finding?)));
        checks.extend(found.map(|(check, (status, advice))| Check { agent: client.name(), check, status, advice }));
    }
    Ok(checks)
}

fn installed(client: Client, places: &[Installation], lessons: usize, has_run: bool) -> Finding {
    let install = format!("`failstream hook install --agent {}`", client.name());
    if let Some(place) = places.iter().find(|it| !it.is_in_place()) {
        return (
            Status::Broken,
            format!("{} has lost some of it, or cannot be read. Run {install} again.", place.file.display()),
        );
    }
    if let Some(program) = places.iter().filter_map(|it| it.command.first()).find(|it| !Path::new(it).is_file()) {
        return (Status::Broken, format!("Its program {program} is gone. Run {install} again."));
    }
    let files: Vec<_> = places.iter().map(|it| it.file.to_string_lossy()).collect();
    match files[..] {
        [] if lessons > 0 && !has_run => {
            (Status::Broken, format!("Nothing gives the lessons that you accepted for it. Run {install}."))
        }
        [] => (Status::Warning, format!("It is not installed. If you use this agent, run {install}.")),
        _ => (Status::Ok, format!("It is in {}.", files.join(" and "))),
    }
}

fn trusted(client: Client, places: &[Installation], has_run: bool) -> Result<Finding> {
    let project = current_project()?;
    Ok(match places.iter().find_map(|it| it.distrust(&project, folders::configuration())) {
        Some(reason) => (if has_run { Status::Warning } else { Status::Broken }, reason),
        None if client == Client::Gemini && !has_run => {
            (Status::Warning, "Gemini CLI runs hooks only in folders that you trust, and has run none yet.".to_owned())
        }
        None => (Status::Ok, "Nothing in the client's settings holds it back.".to_owned()),
    })
}

fn ran(client: Client, home: &Home) -> Finding {
    let Some(time) = home.last_run(client) else {
        return (Status::Warning, "It has not run yet. Start a new session, and look again.".to_owned());
    };
    let status = if time.elapsed().is_ok_and(|age| age > LATELY) { Status::Warning } else { Status::Ok };
    (status, format!("It last ran at {}.", minute(Timestamp::try_from(time).unwrap_or_default())))
}

fn given(lessons: &[&Standing], home: &Home, is_compiled: bool) -> Finding {
    let stale = lessons.iter().filter(|it| home.is_stale(&it.proposal.id, it.at.as_microsecond()));
    let stale: Vec<_> = stale.map(|it| it.proposal.id.as_str()).collect();
    match stale[..] {
        _ if !is_compiled => {
            (Status::Broken, "Its file of lessons is damaged or out of date. Run `failstream repair`.".to_owned())
        }
        [] => (Status::Ok, format!("It gives {}.", counted(lessons.len() as u64, "lesson"))),
        _ => (
            Status::Warning,
            format!(
                "A call that it had stopped has since worked. `failstream undo {}` retires what is stale.",
                stale.join(" ")
            ),
        ),
    }
}

fn trouble(client: Client, home: &Home) -> Result<Option<Finding>> {
    let since = (Timestamp::now() - LATELY).as_microsecond();
    let mut troubles = home.troubles().map_err(|error| anyhow!(error))?;
    troubles.retain(|it| it.at >= since && it.agent.as_ref().is_none_or(|agent| agent == client.name()));
    Ok(troubles.last().map(|last| {
        let (times, at) =
            (counted(troubles.len() as u64, "time"), Timestamp::from_microsecond(last.at).unwrap_or_default());
        (Status::Warning, format!("It met trouble {times} in the last week, last at {}: {}", minute(at), last.message))
    }))
}

fn minute(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}
