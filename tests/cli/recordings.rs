//! What the real client's recordings truly contain.

use std::collections::BTreeMap;
use std::path::Path;

use crate::scratch::{Scratch, fixture};

/// Each recording's outcomes in order, a delegate's last. `3x` repeats the next one.
const OUTCOMES: [(&str, &str); 23] = [
    ("auto-mode", "ok denied:reviewer"),
    ("clean", "4x ok"),
    ("compact-auto", "5x ok"),
    ("compact-manual", "4x ok"),
    ("deny-rule", "7x denied:rule ok"),
    ("dont-ask", "2x denied:mode ok"),
    ("edit-errors", "2x ok 3x error:edit_mismatch 2x error:missing_path error:stale_file error:invalid_input ok"),
    ("edit-unread", "2x error:unread_file"),
    ("hook-allow", "ok denied:rule denied:not_granted ok error:exit"),
    ("hook-block", "2x denied:hook 2x ok"),
    ("hook-set-mode", "denied:not_granted 3x ok denied:hook"),
    ("host-answers", "ok denied:person"),
    ("interactive", "3x ok denied:person"),
    ("loop", "6x error:exit 4x ok 2x error:exit"),
    ("max-turns", "2x ok"),
    ("not-granted", "13x denied:not_granted"),
    ("otel", "ok denied:not_granted denied:rule denied:hook error:exit denied:rule"),
    ("subagent", "ok delegate:ok delegate:denied:not_granted delegate:denied:rule"),
    ("subagent-default", "2x ok delegate:ok delegate:denied:not_granted delegate:denied:rule"),
    ("timeout", "4x timeout:backgrounded error:exit timeout:backgrounded ok"),
    ("timeout-no-background", "2x timeout:killed"),
    ("too-long-fatal", "3x ok"),
    ("too-long-recovered", "4x ok"),
];

const RECORDING: &str = "regexp_replace(source_path, '^.*/recordings/claude-code/([^/]+)/.*$', '\\1')";

pub fn spelled_out(outcomes: &str) -> Vec<&str> {
    let (mut all, mut times) = (Vec::new(), 1);
    for word in outcomes.split(' ') {
        match word.strip_suffix('x').and_then(|count| count.parse().ok()) {
            Some(count) => times = count,
            None => all.extend(vec![word; std::mem::replace(&mut times, 1)]),
        }
    }
    all
}

/// Ingests one part of each recording that has it, and checks every call's outcome.
fn ingest_and_check(part: &str) -> Scratch {
    let scratch = Scratch::new();
    let path = |name: &str| fixture(&format!("recordings/claude-code/{name}/{part}"));
    let recorded: Vec<_> = OUTCOMES.into_iter().filter(|(name, _)| Path::new(&path(name)).exists()).collect();
    let paths: Vec<_> = recorded.iter().map(|(name, _)| path(name)).collect();
    let args: Vec<_> = ["ingest"].into_iter().chain(paths.iter().map(String::as_str)).collect();
    let ingested = scratch.json(&args);
    assert_eq!((&ingested["damaged_lines"], &ingested["unknown_records"]), (&0.into(), &0.into()));

    let label = "concat_ws(':', CASE WHEN is_delegate THEN 'delegate' END, outcome, cause)";
    let rows = scratch.rows(&format!("SELECT {RECORDING}, {label} FROM calls ORDER BY is_delegate, position"));
    let mut found: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (name, outcome) in rows.iter().filter_map(|row| row.split_once(' ')) {
        found.entry(name).or_default().push(outcome);
    }
    assert_eq!(found, recorded.iter().map(|&(name, outcomes)| (name, spelled_out(outcomes))).collect());
    assert_eq!(scratch.rows("SELECT count(*) FROM sessions"), [recorded.len().to_string()]);
    scratch
}

fn findings(scratch: &Scratch) -> Vec<String> {
    let others = "category NOT IN ('denial', 'recurring')";
    scratch.rows(&format!(
        "SELECT {RECORDING}, classifier, count(*) FROM findings WHERE {others} GROUP BY 1, 2 ORDER BY 1, 2"
    ))
}

const FINDINGS: [&str; 13] = [
    "compact-auto context.compaction 1",
    "edit-errors audit.no_evidence 1",
    "edit-errors audit.stale_picture 1",
    "edit-errors slip.call 2",
    "edit-errors slip.edit 2",
    "edit-unread slip.edit 1",
    "loop loop.failing 1",
    "loop loop.same_output 1",
    "loop slip.call 1",
    "timeout timeout.backgrounded 5",
    "timeout-no-background timeout.killed 2",
    "too-long-fatal context.overflow 1",
    "too-long-recovered context.compaction 1",
];

#[test]
fn transcripts_give_the_truth() {
    let scratch = ingest_and_check("projects");
    assert_eq!(findings(&scratch), FINDINGS);
    let clean_steps =
        format!("SELECT count(DISTINCT request_id) FROM calls WHERE {RECORDING} = 'clean' AND position <= 2");
    assert_eq!(scratch.rows(&clean_steps), ["1"]);
    let ended = format!(
        "SELECT count(*) FROM events WHERE {RECORDING} = 'hook-block' AND kind = 'hook_block' AND details['hook_event'] = 'Stop'"
    );
    assert_eq!(scratch.rows(&ended), ["1"]);
}

#[test]
fn streams_give_the_truth_and_the_window() {
    let scratch = ingest_and_check("stream.jsonl");
    let mut expected = FINDINGS.to_vec();
    expected.insert(1, "compact-auto context.near_window 1");
    assert_eq!(findings(&scratch), expected);
    let ending = format!("SELECT details['subtype'] FROM events WHERE {RECORDING} = 'max-turns' AND kind = 'run_end'");
    assert_eq!(scratch.rows(&ending), ["error_max_turns"]);
}

#[test]
fn a_stream_beside_its_transcript_counts_once() {
    let scratch = ingest_and_check("");
    assert_eq!(scratch.rows("SELECT count(*) FROM findings WHERE classifier = 'context.compaction'"), ["2"]);
}
