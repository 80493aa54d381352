//! `seal`. Standard output is the command's, so all that we say goes to standard error.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use failstream_analysis::hook::seal::{self, Options, Yield};
use failstream_hook::{DIAGNOSIS_REQUEST, Mode};
use failstream_report::text::{counted, one_line};

use crate::app::App;
use crate::cli::modes::SealArgs;
use crate::terminal::{note, warn};

const NAMED_FILES: usize = 10;

pub fn run(app: &App, args: &SealArgs) -> Result<ExitCode> {
    if let Some(stage) = &args.inside {
        return seal::enter(stage, &args.command).map(ExitCode::from);
    }
    let (mode, command, out) = (Mode::from(args.mode), &args.command[..], args.out.as_deref());
    let outcome =
        seal::run(&app.setup, &Options { mode, command, has_network: !args.no_network, copies: args.copy, out })?;
    match outcome.result {
        Ok(result) => tell(result, mode, &outcome.checkout),
        Err(error) => warn(format!("nothing came out of the run: {error:#}")),
    }
    match outcome.logs {
        Ok(Some(ingested)) => note(format!("{} They are tagged as sealed.", ingested.sentence())),
        Ok(None) => {}
        Err(error) => warn(format!("the run's logs were not stored: {error:#}")),
    }
    Ok(ExitCode::from(outcome.status))
}

fn tell(result: Yield, mode: Mode, checkout: &Path) {
    match result {
        Yield::Diagnosis { diagnosis, file } => {
            let brief = diagnosis.map(|text| one_line(text, 400));
            note(format!(
                "The agent's diagnosis, in its own words:\n  test:       {}\n  expected:   {}\n  actual:     {}\n  \
                 location:   {}\n  hypothesis: {}\nIt is in {}. After `failstream modes set implementation`, the next session gets it.",
                brief.test,
                brief.expected,
                brief.actual,
                brief.location,
                brief.hypothesis,
                file.display()
            ));
        }
        Yield::NoDiagnosis(Some(fault)) => {
            warn(format!("the diagnosis is invalid, and was dropped: {}", one_line(&fault, 300)))
        }
        Yield::NoDiagnosis(None) => warn(format!(
            "the run left no diagnosis. Our hook asks the agent for one; without the hook, add this to your prompt:\n{DIAGNOSIS_REQUEST}"
        )),
        Yield::Patch { file, files, left_out } => {
            if !left_out.is_empty() {
                let named = one_line(&left_out[..left_out.len().min(NAMED_FILES)].join(", "), 1000);
                let count = counted(left_out.len() as u64, "file");
                warn(format!("the patch leaves out {count} that the mode `{}` protects: {named}", mode.name()));
            }
            note(match files {
                0 => "The run changed no file.".to_owned(),
                _ => format!(
                    "The run changed {}. Read the patch, and then apply it:\n  {}",
                    counted(files as u64, "file"),
                    seal::applying_command(checkout, &file)
                ),
            });
        }
    }
}
