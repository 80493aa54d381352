//! Takes commands, paths and names out of a report. Ids, times, counts and kinds stay.

use std::collections::HashMap;

use failstream_ratchet::{Change, Kind, Proposal};

use crate::plots::{Mark, PlotData};
use crate::report::{CallLine, Finding, Report};

/// Numbers the names of one sort in the order in which they are met.
struct Aliases(&'static str, HashMap<String, usize>);

impl Aliases {
    fn replace(&mut self, name: &mut String) {
        if name.is_empty() {
            return;
        }
        let next = self.1.len() + 1;
        *name = format!("{} {}", self.0, self.1.entry(name.clone()).or_insert(next));
    }
}

impl Report {
    pub fn anonymize(&mut self) {
        // Every field is named, so that a new one cannot be forgotten here.
        let Self {
            filters,
            totals: _,
            spend,
            proposals,
            effects,
            incurable_prompts,
            categories: _,
            outcomes: _,
            projects,
            harness,
            classifiers: _,
            findings,
            previews,
            plot_data,
            is_anonymized,
        } = self;
        *is_anonymized = true;
        let [mut project, mut session, mut call] = ["project", "session", "call"].map(|it| Aliases(it, HashMap::new()));
        projects.iter_mut().filter_map(|it| it.project.as_mut()).for_each(|name| project.replace(name));
        filters.project = filters.project.as_ref().map(|_| "withheld".to_owned());
        filters.tags.fill("withheld".to_owned());
        spend.unpriced_models.fill(Some("withheld".to_owned()));
        for cause in spend.causes.iter_mut().filter(|it| it.key == "tool_output") {
            (cause.parts, cause.worst) = (Vec::new(), Vec::new());
        }
        incurable_prompts.clear();
        previews.clear();
        for proposal in proposals {
            project.replace(&mut proposal.project);
            blank(proposal);
        }
        for effect in effects {
            project.replace(&mut effect.project);
            (effect.title, effect.accepted_by) = (title(effect.kind).to_owned(), "someone".to_owned());
            effect.notes.clear();
        }
        for harness in harness {
            project.replace(&mut harness.project);
            for reference in &mut harness.missing_references {
                (reference.file, reference.target) = ("its instructions".to_owned(), "a file".to_owned());
            }
        }
        let PlotData { days, groups, rates: _, sessions, marks, graphs } = plot_data;
        let [mut actor, mut remote] = ["type", "remote:"].map(|it| Aliases(it, HashMap::new()));
        for edge in graphs.iter_mut().flatten() {
            project.replace(&mut edge.project);
            if edge.actor != "main" {
                actor.replace(&mut edge.actor);
            }
            if edge.resource.contains(':') {
                remote.replace(&mut edge.resource);
            }
        }
        groups.iter_mut().for_each(|group| group.message.clear());
        days.iter_mut().filter_map(|it| it.project.as_mut()).for_each(|name| project.replace(name));
        for line in sessions {
            session.replace(&mut line.session_id);
            line.project.iter_mut().for_each(|name| project.replace(name));
        }
        for Mark { session_id, call_id, tool, action, target, message, .. } in marks {
            session.replace(session_id);
            call_id.iter_mut().for_each(|id| call.replace(id));
            tool.clone_from(action);
            (*target, *message) = (None, None);
        }
        for Finding { session_id, project: name, summary, source_path, source_line, evidence, .. } in findings {
            session.replace(session_id);
            name.iter_mut().for_each(|name| project.replace(name));
            (*summary, *source_path, *source_line) = (None, None, None);
            for CallLine { call_id, session_id, tool, action, target, error, source_path, source_line, .. } in evidence
            {
                call.replace(call_id);
                session.replace(session_id);
                tool.clone_from(action);
                (*target, *error, *source_path, *source_line) = (None, None, None, None);
            }
        }
    }
}

fn blank(proposal: &mut Proposal) {
    title(proposal.kind).clone_into(&mut proposal.title);
    (proposal.change, proposal.as_hook) = (Change::default(), None);
    proposal.files.clear();
    proposal.notes.clear();
    proposal.evidence.examples.clear();
    if let Some(replay) = &mut proposal.replay {
        replay.examples = Default::default();
    }
}

fn title(kind: Kind) -> &'static str {
    match kind {
        Kind::Open => "Allow a call that keeps needing approval",
        Kind::Close => "Name a boundary that the agent keeps hitting",
        Kind::Teach => "Teach the agent to avoid a recurring mistake",
        Kind::Tune => "Prevent a timeout or an oversized output",
        Kind::Promote => "Turn a recurring command into a script",
        Kind::Verify => "Run the project's check when a turn ends",
        Kind::Trim => "Send less context with each request",
        Kind::Hook => "Try a rule of the controller",
        Kind::Tighten => "Remove or narrow a grant",
    }
}
