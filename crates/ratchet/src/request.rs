//! What rules are matched against. Equal requests share one copy, and are parsed once.

use std::any::Any;
use std::borrow::{Borrow, Cow};
use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

/// For one project's syntax. Beyond it, a request is parsed again whenever a rule may touch it.
const ROOM_BYTES: usize = 28 << 20;

/// A call's input, as it is stored.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Input {
    pub tool: Arc<str>,
    pub command: Option<Arc<str>>,
    /// All but the command, where it is short.
    pub json: Option<Box<str>>,
    pub path: Option<Arc<str>>,
    pub subject: Option<Arc<str>>,
    pub cwd: Option<Arc<str>>,
    /// The worktree that it ran in, and the project's folder.
    pub worktree: Option<(Arc<str>, Arc<str>)>,
    pub sandbox: Option<Arc<str>>,
    pub is_escalated: bool,
    /// Its lines were separate calls.
    pub is_batch: bool,
}

impl Input {
    pub fn command(&self) -> &str {
        self.command.as_deref().unwrap_or_default()
    }

    /// As if it had run in the project's folder, where the settings are read.
    pub fn moved<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.worktree.as_ref().map_or(text.into(), |(worktree, project)| text.replace(&**worktree, project).into())
    }
}

#[derive(Debug)]
pub struct Request {
    pub input: Input,
    /// Whether its whole syntax may be kept.
    pub has_room: bool,
    reading: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl Request {
    /// What its agent's rules make of it, which is worked out once.
    pub fn read<T: Any + Send + Sync>(&self, parse: impl FnOnce() -> T) -> &T {
        self.reading.get_or_init(|| Box::new(parse())).downcast_ref().expect("a project holds one agent's requests")
    }
}

/// The distinct requests of one project.
#[derive(Debug, Default)]
pub(crate) struct Requests {
    known: HashSet<ByInput>,
    syntax_bytes: usize,
}

impl Requests {
    pub(crate) fn share(&mut self, input: Input) -> Arc<Request> {
        if let Some(known) = self.known.get(&input) {
            return known.0.clone();
        }
        // A rough size: each word is held in several spellings.
        self.syntax_bytes += 800 + 12 * input.command().len();
        let request = Arc::new(Request { input, has_room: self.syntax_bytes <= ROOM_BYTES, reading: OnceLock::new() });
        self.known.insert(ByInput(request.clone()));
        request
    }
}

#[derive(Debug)]
struct ByInput(Arc<Request>);

impl Borrow<Input> for ByInput {
    fn borrow(&self) -> &Input {
        &self.0.input
    }
}

impl PartialEq for ByInput {
    fn eq(&self, other: &Self) -> bool {
        self.0.input == other.0.input
    }
}

impl Eq for ByInput {}

impl Hash for ByInput {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.input.hash(hasher);
    }
}
