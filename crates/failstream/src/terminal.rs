//! Results go to stdout; notes and questions go to stderr.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result};
use dialoguer::console::Term;
use failstream_report::text::printable;

/// A reader that has seen enough, such as `head`, is no error.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the result"),
    }
}

/// Byte for byte, unless a terminal would obey the bytes.
pub fn print_exact(text: &str) -> Result<()> {
    if io::stdout().is_terminal() { print(&printable(text)) } else { print(text) }
}

pub fn note(message: impl Display) {
    // With stderr gone there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{}", printable(&message.to_string()));
}

pub fn warn(message: impl Display) {
    note(format_args!("warning: {message}"));
}

pub fn width() -> Option<u16> {
    Term::stdout().size_checked().map(|(_, columns)| columns)
}

pub fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

pub fn confirm(question: &str) -> Result<bool> {
    note(question);
    Ok(choose(&["yes", "no"], "no")? == "yes")
}

/// Takes a choice or its first letters. When the input ends, the last choice is taken.
pub fn choose<'a>(choices: &[&'a str], default: &'a str) -> Result<&'a str> {
    loop {
        write!(io::stderr(), "{} [{default}]: ", choices.join(", "))?;
        let Some(answer) = io::stdin().lines().next().transpose()? else {
            return Ok(choices.last().unwrap_or(&default));
        };
        let answer = answer.trim().to_lowercase();
        if answer.is_empty() {
            return Ok(default);
        }
        if let Some(choice) = choices.iter().find(|choice| choice.starts_with(&answer)) {
            return Ok(choice);
        }
    }
}
