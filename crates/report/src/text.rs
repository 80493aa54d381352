//! Makes untrusted text harmless in a terminal, a Markdown page and a spreadsheet.

use failstream_ratchet::is_invisible;

/// Spells out control, direction and invisible characters, which could move a cursor, reorder a line or hide in it.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' => shown.push('\n'),
            '\t' => shown.push(' '),
            '\r' => {}
            '\u{fffe}'
            | '\u{ffff}'
            | '\u{61c}'
            | '\u{200e}'
            | '\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}' => {
                shown.extend(character.escape_unicode());
            }
            // Joiners and the selector of an emoji's form are part of ordinary writing.
            '\u{200c}' | '\u{200d}' | '\u{fe0f}' => shown.push(character),
            _ if character.is_control() || is_invisible(character) => shown.extend(character.escape_unicode()),
            _ => shown.push(character),
        }
    }
    shown
}

/// Printable, on one line, and at most `limit` characters long.
pub fn one_line(text: &str, limit: usize) -> String {
    let mut line = String::with_capacity(text.len().min(limit));
    for word in text.split_whitespace() {
        line.push_str(if line.is_empty() { "" } else { " " });
        line.push_str(word);
    }
    clipped(&line, limit)
}

/// Printable, and at most `limit` characters long.
pub(crate) fn clipped(text: &str, limit: usize) -> String {
    // Most texts are plain, and a page holds thousands.
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && text.len() <= limit {
        return text.to_owned();
    }
    let line = printable(text);
    if line.chars().count() <= limit {
        return line;
    }
    line.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// A Markdown code span that the text cannot close.
pub(crate) fn code_span(text: &str, limit: usize) -> String {
    let text = one_line(text, limit);
    let fence = "`".repeat(longest_backtick_run(&text) + 1);
    let padding = if text.contains('`') || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// A Markdown code block that the text cannot close.
pub(crate) fn code_block(text: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(text).max(2) + 1);
    format!("{fence}\n{}\n{fence}", printable(text).trim_end())
}

/// One of our own sentences as Markdown: its `quoted words` stay code, and the rest is escaped.
pub(crate) fn sentence(text: &str) -> String {
    let text = one_line(text, usize::MAX);
    pieces(&text)
        .map(|(piece, is_code)| if is_code { code_span(&piece, usize::MAX) } else { escaped(&piece) })
        .collect()
}

/// A sentence's pieces, and whether each stands between backticks.
pub(crate) fn pieces(text: &str) -> impl Iterator<Item = (String, bool)> {
    let last = text.matches('`').count();
    text.split('`').enumerate().map(move |(index, piece)| match (index % 2 == 1, index < last) {
        (true, false) => (format!("`{piece}"), false),
        (is_code, _) => (piece.to_owned(), is_code),
    })
}

fn escaped(text: &str) -> String {
    let escape = |character: char| "\\`*_[]<>&~#$@".contains(character).then_some('\\').into_iter().chain([character]);
    text.chars().flat_map(escape).collect()
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

/// A spreadsheet runs a cell that starts like a formula; a leading quote keeps it text.
pub(crate) fn spreadsheet_cell(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

/// `41325` as `41,325`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `1 call`, `2 calls`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// A rate with its denominator: `3 of 200 (1.5%)`.
pub fn rate(part: u64, whole: u64) -> String {
    rate_of(part, whole, "")
}

pub(crate) fn rate_of(part: u64, whole: u64, unit: &str) -> String {
    let share = 100.0 * part as f64 / whole as f64;
    let counts = format!("{} of {}{unit}", grouped(part), grouped(whole));
    match (part, whole) {
        (0, _) | (_, 0) => counts,
        _ if share < 0.05 => format!("{counts} (<0.1%)"),
        _ => format!("{counts} ({share:.1}%)"),
    }
}

/// With two digits that matter, and no more than two decimals.
pub(crate) fn percent(share: f64) -> String {
    let decimals = if share == 0.0 || share >= 0.0995 { 0 } else { 1 + usize::from(share < 0.00995) };
    if share > 0.0 && share < 0.00005 { "<0.01%".to_owned() } else { format!("{:.decimals$}%", 100.0 * share) }
}

pub fn dollars(usd: f64) -> String {
    let sign = if usd < 0.0 { "-" } else { "" };
    match usd.abs() {
        amount if amount >= 99.995 => format!("{sign}${}", grouped(amount.round() as u64)),
        amount if amount > 0.0 && amount < 0.005 => format!("{sign}${amount:.4}"),
        amount => format!("{sign}${amount:.2}"),
    }
}

pub fn duration(seconds: u64) -> String {
    match seconds {
        0..120 => format!("{seconds} s"),
        120..7200 => format!("{} min", (seconds + 30) / 60),
        _ => format!("{:.1} h", seconds as f64 / 3600.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_controls_are_spelled_out() {
        assert_eq!(printable("a\u{1b}[2Jb\u{9b}\u{202e}\r\n"), "a\\u{1b}[2Jb\\u{9b}\\u{202e}\n");
    }

    #[test]
    fn invisible_characters_are_spelled_out() {
        assert_eq!(printable("a\u{3164}\u{200b}é✔\u{fe0f}"), "a\\u{3164}\\u{200b}é✔\u{fe0f}");
    }

    #[test]
    fn code_cannot_be_closed_from_inside() {
        assert_eq!(code_span("a `` <b>\n# c", 99), "``` a `` <b> # c ```");
        assert_eq!(code_block("```\n<b>"), "````\n```\n<b>\n````");
    }

    #[test]
    fn sentences_keep_code_and_escape_markup() {
        assert_eq!(sentence("`a <b>` ![x](y) `<i>"), "`a <b>` !\\[x\\](y) \\`\\<i\\>");
    }

    #[test]
    fn formulas_stay_text() {
        assert_eq!(spreadsheet_cell("\t=cmd()"), "' =cmd()");
        assert_eq!(spreadsheet_cell("a=b"), "a=b");
    }

    #[test]
    fn numbers_read_well() {
        assert_eq!(rate(1, 1_004_000), "1 of 1,004,000 (<0.1%)");
        assert_eq!(rate(3, 200), "3 of 200 (1.5%)");
        assert_eq!(rate(0, 0), "0 of 0");
        assert_eq!(one_line("ééé ééé", 4), "ééé…");
    }
}
