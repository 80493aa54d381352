//! A Harbor trial: a folder whose `agent` holds one run, often in several formats, beside its outcome.

use std::path::Path;

use failstream_model::{Thread, digest};
use serde_json::Value;

use crate::beside;
use crate::fields::Fields;
use crate::labels::Label;

#[derive(Debug)]
pub struct Trial {
    run_id: String,
    task: Option<String>,
    label: Label,
}

/// `<task>__<suffix>` is all that marks one which is still running.
fn is_trial(folder: &Path) -> bool {
    folder.join("agent").is_dir()
        && (folder.join("verifier").is_dir()
            || folder.join("result.json").is_file()
            || (beside::name(folder).contains("__") && folder.join("agent/trajectory.json").is_file()))
}

pub fn is_companion(path: &Path) -> bool {
    matches!(beside::name(path), "result.json" | "config.json" | "verifier" | "trial.log" | "exception.txt")
        && path.parent().is_some_and(is_trial)
}

impl Trial {
    pub fn of(log: &Path) -> Option<Self> {
        let agent_folders = log.ancestors().filter(|folder| folder.ends_with("agent"));
        let folder = agent_folders.filter_map(Path::parent).find(|folder| is_trial(folder))?;
        let result = beside::json(&folder.join("result.json"));
        let written = || Value::from(beside::text(&folder.join("verifier/reward.txt"))?).number();
        Some(Self {
            run_id: format!("harbor:{:x}", digest(&folder.to_string_lossy())),
            task: result["task_name"].scalar().or_else(|| Some(beside::name(folder).rsplit_once("__")?.0.to_owned())),
            label: Label {
                reward: result["verifier_result"]["rewards"]["reward"].number().or_else(written),
                exit_status: result["exception_info"]["exception_type"].scalar(),
                resolved: None,
            },
        })
    }

    pub fn put_on(&self, thread: &mut Thread) {
        thread.run_id = Some(self.run_id.clone());
        thread.task_id = self.task.clone().or(thread.task_id.take());
        self.label.put_on(thread);
    }
}
