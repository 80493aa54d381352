//! The hook: one event of a client in, and at most a note, a question or a denial out. See `docs/hook.md`.
//!
//! It runs at every tool call, so it opens no store, starts no query engine, and compiles a pattern only when it needs it.
//!
//! Internal to failstream: the public interface is the command line and its SQL views.

/// A pattern that is compiled at its first use. The `regex` crate would take longer over one than the hook may take in all.
macro_rules! regex {
    ($($pattern:expr),+ $(,)?) => {{
        static COMPILED: std::sync::LazyLock<regex_lite::Regex> =
            std::sync::LazyLock::new(|| regex_lite::Regex::new(concat!($($pattern),+)).expect("a valid pattern"));
        &*COMPILED
    }};
}

mod answer;
mod audit;
mod client;
mod compiled;
mod controller;
mod event;
mod facts;
mod home;
mod lesson;
mod modes;
mod process;
mod respond;
mod session;
mod settings;
mod trail;

pub use audit::{Cause, Git, TreeChange, git_fields};
pub use client::Client;
pub use compiled::Compiled;
pub use controller::Rule;
pub use facts::Call;
pub use home::{Home, Trouble};
pub use lesson::{Lesson, Sign, Trial, Trigger, starts_with_stem};
pub use modes::{DIAGNOSIS_REQUEST, Mode, Modes, Move, Place, Protection, Setting};
pub use process::{Invocation, SMALL_PROGRAM};
pub use settings::{Level, Levels, ModeOptions, usual_config};

/// What went wrong, for `doctor`. It never quotes a payload.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
