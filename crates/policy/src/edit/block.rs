//! The marked block of instructions in a Markdown file. Claude Code keeps its comment markers from the model.

use std::ops::Range;

use super::receipt::Step;
use super::{EditError, check_visible, line_end};

pub(super) const BEGIN: &str = "<!-- failstream:begin -->";
pub(super) const END: &str = "<!-- failstream:end -->";

const MAX_LINE_CHARS: usize = 500;

struct Block<'a> {
    /// With both markers.
    whole: Range<usize>,
    end_marker: usize,
    /// Trimmed, each with the span of its whole line.
    lines: Vec<(&'a str, Range<usize>)>,
}

impl<'a> Block<'a> {
    fn find(text: &'a str) -> Result<Option<Self>, EditError> {
        let mut at = text.len() - text.trim_start_matches('\u{feff}').len();
        let lines = text[at..].split_inclusive('\n').map(|line| {
            at += line.len();
            (line.trim(), at - line.len()..at)
        });
        let lines: Vec<_> = lines.collect();
        let marked = |marker| (0..lines.len()).filter(|&index| lines[index].0 == marker).collect::<Vec<_>>();
        match (&marked(BEGIN)[..], &marked(END)[..]) {
            ([], []) => Ok(None),
            (&[begin], &[end]) if begin < end => Ok(Some(Self {
                whole: lines[begin].1.start..lines[end].1.end,
                end_marker: lines[end].1.start,
                lines: lines[begin + 1..end].to_vec(),
            })),
            _ => Err(EditError::Markers),
        }
    }

    fn items(&self) -> impl Iterator<Item = (&'a str, Range<usize>)> {
        self.lines.iter().filter_map(|(line, span)| Some((line.strip_prefix("- ")?, span.clone())))
    }
}

pub(super) fn add_line(text: &mut String, line: &str, imports: &[String]) -> Result<Option<Step>, EditError> {
    check_line(line)?;
    if !imports.iter().all(|path| is_plain_path(path)) {
        return Err(EditError::Text("imports something other than a Markdown file"));
    }
    insert_line(text, line.trim(), imports)
}

fn insert_line(text: &mut String, line: &str, imports: &[String]) -> Result<Option<Step>, EditError> {
    let end = line_end(text);
    let item = format!("- {line}{end}");
    let mut owns_file = false;
    match Block::find(text)? {
        Some(block) if block.items().any(|(item, _)| item == line) => return Ok(None),
        Some(block) => {
            owns_file = block.whole.len() == text.len();
            text.insert_str(block.end_marker, &item);
        }
        None => {
            if !text.is_empty() {
                text.push_str(&end.repeat(if text.ends_with('\n') { 1 } else { 2 }));
            }
            // Without a blank line, Markdown would read an import as part of the comment above it.
            let imports: String = imports.iter().map(|path| format!("{end}@{path}{end}{end}")).collect();
            text.push_str(&format!("{BEGIN}{end}{imports}{item}{END}{end}"));
        }
    }
    Ok(Some(Step::AddedLine { line: line.to_owned(), owns_file }))
}

/// The files that the block keeps loaded.
pub(super) fn imports(text: &str) -> Vec<String> {
    let lines = Block::find(text).ok().flatten().map(|block| block.lines).unwrap_or_default();
    let paths = lines.iter().filter_map(|(line, _)| line.strip_prefix('@'));
    paths.filter(|path| is_plain_path(path)).map(str::to_owned).collect()
}

fn is_plain_path(path: &str) -> bool {
    path.ends_with(".md") && path.chars().all(|c| c.is_ascii_alphanumeric() || "./_-".contains(c))
}

pub(super) fn remove_line(text: &mut String, line: &str) -> Result<(), EditError> {
    let Some(block) = Block::find(text)? else { return Ok(()) };
    let mut spans: Vec<_> = block.items().filter(|(item, _)| *item == line).map(|(_, span)| span).collect();
    if spans.is_empty() {
        return Ok(());
    }
    let imports = block.lines.iter().filter(|(line, _)| line.starts_with('@')).count();
    let is_last = block.lines.iter().filter(|(line, _)| !line.is_empty()).count() == spans.len() + imports;
    // While the file holds anything else it hides the imported files, so the imports must stay.
    let is_alone = text[..block.whole.start].trim().is_empty() && text[block.whole.end..].trim().is_empty();
    if is_last && (imports == 0 || is_alone) {
        let end = line_end(text);
        let blank_line = if text[..block.whole.start].ends_with(&end.repeat(2)) { end.len() } else { 0 };
        spans.clear();
        spans.push(block.whole.start - blank_line..block.whole.end);
    }
    for span in spans.into_iter().rev() {
        text.replace_range(span, "");
    }
    Ok(())
}

fn check_line(line: &str) -> Result<(), EditError> {
    check_visible(line)?;
    let prose = || line.split('`').step_by(2);
    let starts_import =
        |text: &str| text.match_indices('@').any(|(at, _)| !text[..at].ends_with(char::is_alphanumeric));
    let flaw = if line.trim().is_empty() || line.chars().count() > MAX_LINE_CHARS {
        "must have between 1 and 500 characters"
    } else if line.contains("<!--") || line.contains("-->") {
        "holds a comment marker"
    } else if line.matches('`').count() % 2 == 1 || line.contains("``") || line.contains("\\`") || line.contains("~~~")
    {
        "has a code span that does not close"
    } else if prose().any(starts_import) {
        "holds an @ outside backticks, which would import a file"
    } else {
        return Ok(());
    };
    Err(EditError::Text(flaw))
}
