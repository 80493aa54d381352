//! One proposal, finding or session in full, for a terminal.

use failstream_ratchet::{Accepted, Proposal};

use crate::report::{CallLine, Finding, Session};
use crate::text::{counted, one_line, printable};
use crate::{phrases, ratchet};

const QUOTE_LIMIT: usize = 240;
const PATH_LIMIT: usize = 1000;

/// A title, labelled facts, and indented sections.
pub(crate) struct Page(String);

impl Page {
    pub(crate) fn new(title: &str) -> Self {
        Self(format!("{}\n\n", one_line(title, PATH_LIMIT)))
    }

    /// Leaves out a fact that is empty.
    pub(crate) fn fact(&mut self, label: &str, value: &str) {
        if !value.is_empty() {
            self.0 += &format!("{label:<11} {}\n", one_line(value, PATH_LIMIT));
        }
    }

    pub(crate) fn section(&mut self, heading: &str, lines: impl IntoIterator<Item = String>) {
        let lines: String = lines.into_iter().map(|line| format!("  {}\n", printable(&line))).collect();
        if !lines.is_empty() {
            self.0 += &format!("\n{}:\n{lines}", one_line(heading, PATH_LIMIT));
        }
    }

    pub(crate) fn finish(self) -> String {
        self.0
    }
}

pub fn proposal(proposal: &Proposal) -> String {
    let mut page = Page::new(&proposal.title);
    page.fact("Proposal", &format!("{} ({})", proposal.id, proposal.kind));
    page.fact("Agent", &proposal.agent);
    page.fact("Project", phrases::project(&proposal.project));
    page.fact("File", &proposal.files.join(", "));
    page.fact("Force", phrases::force(proposal));
    page.fact("Layer", &proposal.layer);
    if proposal.evidence.calls > 0 {
        page.fact("Evidence", &phrases::evidence(&proposal.evidence));
    }
    page.fact("Confidence", &phrases::confidence(proposal));
    page.fact("Would save", &phrases::savings(proposal));
    page.fact("Replay", &proposal.replay.as_ref().map(phrases::replay).unwrap_or_default());
    page.fact("As a hook", &proposal.as_hook.as_ref().map(phrases::as_hook).unwrap_or_default());
    page.fact("Other way", proposal.alternative.as_deref().unwrap_or_default());
    for (what, text) in ratchet::changes(&proposal.agent, &proposal.change) {
        page.section(&what, text.lines().map(str::to_owned));
    }
    let members = proposal.members.iter().flat_map(|it| {
        let replay = it.replay.iter().map(|replay| format!("  {}", phrases::replay(replay)));
        [format!("{} {}", it.id, one_line(&it.title, PATH_LIMIT))].into_iter().chain(replay)
    });
    page.section("Each can also be decided alone", members);
    page.section("Notes", proposal.notes.iter().map(|note| one_line(note, PATH_LIMIT)));
    let examples = proposal.evidence.examples.iter().flat_map(|it| {
        let place = phrases::place(it.source_path.as_deref(), it.source_line);
        let result = result(&it.outcome, it.cause.as_deref(), it.person_said.as_deref().or(it.error.as_deref()));
        call(&it.tool, it.target.as_deref(), &result, &place)
    });
    page.section("Examples", examples);
    page.finish()
}

pub fn accepted(accepted: &Accepted) -> String {
    let mut page = Page::new(&accepted.title);
    page.fact("Proposal", &format!("{} ({})", accepted.id, accepted.kind));
    page.fact("Agent", &accepted.agent);
    page.fact("Project", phrases::project(&accepted.project));
    page.fact("Accepted", &format!("{} by {}", phrases::day(accepted.accepted_at), accepted.accepted_by));
    for file in &accepted.files {
        page.fact("File", &file.to_string_lossy());
    }
    for (what, text) in ratchet::changes(&accepted.agent, &accepted.change) {
        page.section(&what, text.lines().map(str::to_owned));
    }
    page.finish()
}

pub fn finding(finding: &Finding) -> String {
    let mut page = Page::new(finding.summary.as_deref().unwrap_or(&finding.classifier));
    page.fact("Finding", &finding.finding_id);
    page.fact("Classifier", &format!("{}, version {}", finding.classifier, finding.classifier_version));
    page.fact("Layer", finding.layer.as_deref().unwrap_or_default());
    page.fact(
        "Status",
        if finding.is_experimental { "experimental: it is often false, and counts in no report or gate" } else { "" },
    );
    page.fact("Project", finding.project.as_deref().unwrap_or_default());
    page.fact("Session", &finding.session_id);
    page.fact("Time", &finding.started_at.map(|time| time.to_string()).unwrap_or_default());
    page.fact("Source", &phrases::place(finding.source_path.as_deref(), finding.source_line));
    page.fact("Cost", &phrases::cost(&finding.cost));
    page.section("Calls", finding.evidence.iter().flat_map(call_line));
    page.finish()
}

pub fn session(session: &Session) -> String {
    let mut page = Page::new(&session.session_id);
    page.fact("Project", session.project.as_deref().unwrap_or_default());
    let period = phrases::period(session.started_at, session.ended_at);
    page.fact("Size", &format!("{}{period}", counted(session.calls.len() as u64, "call")));
    session.context.describe(&mut page);
    let summary = |it: &Finding| one_line(it.summary.as_deref().unwrap_or(&it.classifier), QUOTE_LIMIT);
    page.section("Findings", session.findings.iter().map(|it| format!("{} {}", it.finding_id, summary(it))));
    let unsuccessful = session.calls.iter().filter(|call| call.outcome != "ok");
    page.section("Calls that did not succeed", unsuccessful.flat_map(call_line));
    page.finish()
}

fn call_line(line: &CallLine) -> [String; 3] {
    let result = result(&line.outcome, line.cause.as_deref(), line.error.as_deref());
    call(&line.tool, line.target.as_deref(), &result, &phrases::place(line.source_path.as_deref(), line.source_line))
}

fn result(outcome: &str, cause: Option<&str>, message: Option<&str>) -> String {
    let outcome = phrases::outcome(outcome, cause);
    message.map_or_else(|| outcome.clone(), |message| format!("{outcome}: {message}"))
}

pub(crate) fn call(tool: &str, target: Option<&str>, result: &str, place: &str) -> [String; 3] {
    [
        one_line(&format!("{tool} {}", target.unwrap_or_default()), QUOTE_LIMIT),
        format!("  {}", one_line(result, QUOTE_LIMIT)),
        format!("  {}", one_line(place, PATH_LIMIT)),
    ]
}
