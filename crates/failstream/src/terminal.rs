//! Results go to stdout; notes and questions go to stderr.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result};
use dialoguer::console::Term;
use failstream_report::text::printable;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub fn print(text: &str) -> Result<()> {
    print_bytes(text.as_bytes())
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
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

/// Shows the libraries' warnings and notes. With `FAILSTREAM_TIMINGS` set, also how long each table took.
pub fn show_messages() {
    struct Messages;
    impl log::Log for Messages {
        fn enabled(&self, metadata: &log::Metadata) -> bool {
            metadata.target().starts_with("failstream")
        }
        fn log(&self, record: &log::Record) {
            match record.level() {
                _ if !self.enabled(record.metadata()) => {}
                log::Level::Error | log::Level::Warn => warn(record.args()),
                _ => note(record.args()),
            }
        }
        fn flush(&self) {}
    }
    let has_timings = std::env::var_os("FAILSTREAM_TIMINGS").is_some();
    if log::set_logger(&Messages).is_ok() {
        log::set_max_level(if has_timings { log::LevelFilter::Debug } else { log::LevelFilter::Info });
    }
}

/// Draws a bar on a terminal, until the work is done.
pub fn progress(template: &str) -> Result<impl Fn(u64, u64) + Sync + use<>> {
    let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template(template)?);
    let bar = bar.with_finish(ProgressFinish::AndClear);
    Ok(move |done, all| {
        bar.set_length(all);
        if done < all { bar.set_position(done) } else { bar.finish_and_clear() }
    })
}

pub fn width() -> Option<u16> {
    Term::stdout().size_checked().map(|(_, columns)| columns)
}

pub fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// One answer to a question. Any start of one of its words chooses it.
pub struct Choice {
    /// The first is its name, and the first letter of the last is its key.
    pub words: &'static [&'static str],
    pub meaning: &'static str,
}

pub fn confirm(question: &str) -> Result<bool> {
    note(question);
    let choices = [Choice { words: &["yes"], meaning: "go ahead" }, Choice { words: &["no"], meaning: "leave it" }];
    Ok(choose(&choices, "no")? == "yes")
}

/// None for an empty answer.
pub fn read_line(question: &str) -> Result<Option<String>> {
    write!(io::stderr(), "{question}")?;
    Ok(io::stdin().lines().next().transpose()?.filter(|line| !line.trim().is_empty()))
}

/// Gives the name of a choice. Any other answer, such as `?`, gets help. When the input ends, the last choice is taken.
pub fn choose(choices: &[Choice], default: &'static str) -> Result<&'static str> {
    let label = |choice: &Choice| format!("{} = {}", &choice.words[choice.words.len() - 1][..1], choice.words[0]);
    let labels = choices.iter().map(label).collect::<Vec<_>>().join(", ");
    loop {
        write!(io::stderr(), "{labels}, ? = help [{default}]: ")?;
        let Some(answer) = io::stdin().lines().next().transpose()? else {
            return Ok(choices.last().map_or(default, |choice| choice.words[0]));
        };
        let answer = answer.trim().to_lowercase();
        if answer.is_empty() {
            return Ok(default);
        }
        if let Some(choice) = choices.iter().find(|choice| choice.words.iter().any(|word| word.starts_with(&answer))) {
            return Ok(choice.words[0]);
        }
        if answer != "?" && !"help".starts_with(&answer) {
            note(format!("`{answer}` is not an answer here."));
        }
        choices.iter().for_each(|choice| note(format!("  {}: {}", label(choice), choice.meaning)));
        note(format!("Type the letter or the word, then Enter. Enter alone means {default}."));
    }
}
