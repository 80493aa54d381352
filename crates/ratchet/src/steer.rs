//! A line that steers the agent away from a shape of command that asks whatever the rules allow.

use std::collections::{BTreeMap, HashSet};

use failstream_policy::{Choice, Hazard, Obstacle};

use crate::evidence::Savings;
use crate::history::PastCall;
use crate::open;
use crate::project::Project;
use crate::proposal::{Draft, Proposal};
use crate::template::{Origin, Template};

/// A line is read in every session, so it must spare more than a rule has to.
const MIN_PROMPTS: usize = 10;
/// And one in this many of the project's prompts.
const MIN_ONE_IN: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    Moves,
    Expands,
    Inline,
}

impl Shape {
    fn of(obstacle: Obstacle, command: &str) -> Option<Self> {
        let words: Vec<&str> = command.split_whitespace().collect();
        let is_interpreter = |word: &str| ["python", "python3", "node", "ruby", "perl", "bun"].contains(&word);
        let is_inline = words
            .windows(2)
            .any(|pair| is_interpreter(pair[0]) && (["-c", "-e", "-"].contains(&pair[1]) || pair[1].starts_with("<<")));
        match obstacle {
            Obstacle::Shape(_) | Obstacle::Unsafe(Hazard::AnyProgram) if is_inline => Some(Self::Inline),
            Obstacle::Shape(shape) if shape.ends_with(" cd") => Some(Self::Moves),
            Obstacle::Shape("a variable" | "a loop" | "a command substitution") => Some(Self::Expands),
            _ => None,
        }
    }

    /// As the ledger stores it.
    fn name(self) -> &'static str {
        match self {
            Self::Moves => "cd",
            Self::Expands => "expansion",
            Self::Inline => "inline_script",
        }
    }

    fn line(self) -> &'static str {
        match self {
            Self::Moves => {
                "A command that joins `cd` with `git` or with a write always asks for approval; \
                 give paths from the current folder, or make `cd` a call of its own"
            }
            Self::Expands => {
                "A loop, a shell variable or `$(...)` makes a command ask for approval; \
                 where you can, write the values out in plain commands"
            }
            Self::Inline => {
                "An inline script, such as `python3 -c` or `node -e`, always asks for approval; \
                 where you can, read, search and edit with your own tools, and use `jq` for JSON"
            }
        }
    }
}

fn by_shape<'a>(project: &Project, calls: &[&'a PastCall], choice: &Choice) -> BTreeMap<Shape, Vec<&'a PastCall>> {
    let mut shapes = BTreeMap::<_, Vec<_>>::new();
    // Where a call asks in order to leave a sandbox, a plainer one would ask too.
    for uncured in choice.uncured.iter().filter(|_| project.workspace.capabilities().sandbox_warning.is_none()) {
        let call = calls[uncured.index];
        if let Some(shape) = Shape::of(uncured.reason, call.request.input.command()) {
            shapes.entry(shape).or_default().push(call);
        }
    }
    shapes
}

/// `choice` is that of allow rules for `calls`, which all asked.
pub(crate) fn propose(project: &Project, calls: &[&PastCall], choice: &Choice, min_sessions: usize) -> Vec<Proposal> {
    let propose = |(shape, own): (Shape, Vec<&PastCall>)| {
        let mut draft = Draft::advice(shape.line().to_owned(), format!("{}.", shape.line()));
        draft
            .notes
            .push("No safe rule removes these prompts. The count is the most that the line could spare.".to_owned());
        let origin = Origin::new(Template::Steer, shape.name().to_owned(), None);
        let incidents = project.incidents(own.iter().copied());
        let inferred = own.iter().filter(|call| call.prompt.is_none()).count();
        let proposal = Proposal {
            saves: Savings { prompts: Some(own.len() as u64), ..Savings::of(&[]) },
            is_estimate: inferred > 0,
            // Advice is not always followed.
            worth: own.iter().map(|call| open::worth(call)).sum::<u64>() / 2,
            ..project.propose(draft, origin, &Vec::from_iter(&incidents))
        };
        let prompts = own.len() - inferred + inferred / open::INFERRED_PER_PROMPT;
        let is_common = prompts >= MIN_PROMPTS && own.len() >= calls.len() / MIN_ONE_IN;
        (is_common && proposal.evidence.sessions >= min_sessions as u64).then_some(proposal)
    };
    by_shape(project, calls, choice).into_iter().filter_map(propose).collect()
}

/// The ids of the calls that asked because of the shape with this name.
pub(crate) fn asking_calls<'a>(project: &'a Project, name: &str) -> HashSet<&'a str> {
    let calls: Vec<_> =
        project.judged().filter(|(call, decision)| call.counts_as_ask(*decision)).map(|it| it.0).collect();
    let shapes = by_shape(project, &calls, &project.workspace.rules.choose(&calls, usize::MAX));
    shapes
        .into_iter()
        .filter(|(shape, _)| shape.name() == name)
        .flat_map(|(_, own)| own)
        .map(|it| &*it.call_id)
        .collect()
}
