//! SWE-agent's trajectories, 0.x and 1.x. They have no exit codes, times or tokens for a step.

use failstream_model::{Request, action, log_rank};
use serde_json::{Value, json};

use super::Format;
use super::session::{Session, run_id};
use super::tools::{Answer, COMMON, Dialect, Tool, action_in};
use crate::Error;
use crate::fields::Fields;
use crate::input::Input;
use crate::record::Record;
use crate::recorder::Recorder;

const AGENT: &str = "swe-agent";

pub const FORMAT: Format = Format {
    is_log_name: |name| name.ends_with(".traj"),
    dialect: Some(&Dialect { names: &[AGENT], ..COMMON }),
    ..Format::new(AGENT, recognizes, read)
};

/// The harness's own commands. Any other line goes to the shell.
const ACTIONS: [(&str, &str); 4] = [
    (action::READ, "open goto scroll_up scroll_down filemap"),
    (action::EDIT, "create edit insert append str_replace_editor"),
    (action::SEARCH, "find_file search_dir search_file"),
    (action::NOTE, "submit exit_forfeit set_cursors"),
];

fn recognizes(run: &Record) -> bool {
    let has_steps = |name, is_step: fn(&Record) -> bool| run.list(name).iter().take(4).any(is_step);
    (run.has("trajectory") && run.has("environment") && run.has("info"))
        || has_steps("trajectory", |step| (step.has("action") && step.has("observation")) || step.get("role") == "ai")
        || has_steps("history", |message| message.has("role") && message.has("action"))
}

struct Step {
    line: i64,
    action: String,
    observation: Option<String>,
    state: Value,
    seconds: Option<f64>,
}

/// `history` is the same run as messages, and is read only where there is nothing else. A step's
/// other fields can hold the whole prompt so far, and are never parsed.
fn steps(run: &Record) -> Vec<Step> {
    let items = if run.has("trajectory") { run.list("trajectory") } else { run.list("history") };
    let step = |(place, item): (usize, &Record)| {
        // In a data set's rows, a command is the last fenced block of a reply.
        let fenced = || {
            Some(
                item.string("text")?
                    .trim_end()
                    .strip_suffix("```")?
                    .rsplit_once("```")?
                    .1
                    .split_once('\n')?
                    .1
                    .to_owned(),
            )
        };
        let action = item.string("action").or_else(|| fenced().filter(|_| item.get("role") == "ai"))?;
        let observation = match item.has("role") {
            true => items.get(place + 1).map(|next| next.value().first(&["content", "text"]).words()),
            false => Some(item.get("observation").words()),
        };
        let is_closing = ["observation", "thought", "response"]
            .iter()
            .any(|name| item.string(name).is_some_and(|text| text.starts_with("Exit due to ")))
            || (action.starts_with("exit_") && !action.starts_with("exit_forfeit"));
        let (state, seconds) = (item.get("state").unquoted(), item.get("execution_time").number());
        (!is_closing || place + 1 < items.len()).then_some(Step {
            line: item.line,
            action,
            observation,
            state,
            seconds,
        })
    };
    items.iter().enumerate().filter_map(step).filter(|step| !step.action.trim().is_empty()).collect()
}

fn read(input: &mut Input, out: &mut Recorder) -> Result<(), Error> {
    let stem = input.name_before(".traj");
    input.each_record(out, recognizes, |run, out| read_run(run, run.string("instance_id").or(stem.clone()), out))
}

fn read_run(run: &Record, task: Option<String>, out: &mut Recorder) {
    let (steps, info) = (steps(run), run.child("info"));
    let timed =
        steps.first().and_then(|first| Some(json!([first.action, first.seconds.filter(|&seconds| seconds > 0.0)?])));
    let whole = || {
        json!([
            steps.iter().map(|step| json!([step.action, step.observation])).collect::<Value>(),
            info.get("model_stats")
        ])
    };
    let mut session = Session::new(AGENT, &run_id(task.as_deref(), &timed.unwrap_or_else(whole)), log_rank::NATIVE);
    session.version = info.string("swe_agent_version");
    let model =
        run.get("replay_config").unquoted()["agent"]["model"]["name"].scalar().or_else(|| run.string("model_name"));
    let thread = session.at(out, run.line, None);
    thread.task_id = task;
    thread.exit_status = info.string("exit_status").or_else(|| run.string("exit_status"));
    thread.resolved = run.get("target").flag();
    for (place, step) in steps.into_iter().enumerate() {
        session.cwd = step.state["working_dir"].scalar().or(session.cwd.take());
        session.at(out, step.line, None);
        session.request(out, place, Request { model: model.clone(), ..Request::default() });
        session.call(out, place, None, tool(step.action.trim(), &step.state));
        if let Some(observation) = step.observation {
            let duration_ms = step.seconds.and_then(|seconds| Value::from(seconds * 1000.0).count());
            session.result(out, place, Answer { duration_ms, ..Answer::of(observation) });
        }
    }
}

fn tool(line: &str, state: &Value) -> Tool {
    let name = line.split_whitespace().next().unwrap_or_default();
    let Some(action) = action_in(&ACTIONS, name) else { return Tool::shell("bash", line) };
    let words = shell_words::split(line).unwrap_or_else(|_| line.split_whitespace().map(str::to_owned).collect());
    let word = |index: usize| Value::from(words.get(index).cloned());
    let open_file = Some(&state["open_file"]).filter(|file| *file != "n/a").cloned().unwrap_or_default();
    let (action, mut input) = match name {
        "str_replace_editor" if word(1) == "view" => (action::READ, json!({ "path": word(2) })),
        "str_replace_editor" => (action, json!({ "path": word(2) })),
        "open" | "create" | "filemap" => (action, json!({ "path": word(1) })),
        _ if action == action::SEARCH => (action, json!({ "pattern": word(1), "path": word(2) })),
        _ => (action, json!({ "path": open_file })),
    };
    input["line"] = line.into();
    Tool::new(name, action, input)
}
