//! The hook as a process: whatever happens, it ends soon, with status 0, and prints a whole answer or nothing.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, panic, process, thread};

use crate::event::Event;
use crate::respond::respond;
use crate::{Client, Home, Result};

/// The program that holds only the hook, and so starts sooner.
pub const SMALL_PROGRAM: &str = "failstream-hook";
/// Less than the time limit that the clients are given.
const PATIENCE: Duration = Duration::from_millis(2500);
const MAX_PAYLOAD_BYTES: u64 = 32 << 20;

/// A command line, read without clap: its exit status for a mistake would block the agent's call.
#[derive(Debug, Clone, Default)]
pub struct Invocation {
    /// Those that are no option or value.
    pub words: Vec<String>,
    pub asks_for_help: bool,
    agent: Option<String>,
    store: Option<PathBuf>,
    config: Option<PathBuf>,
    has_unknown_option: bool,
}

impl Invocation {
    pub fn from_environment() -> Self {
        let store = env::var_os("FAILSTREAM_STORE").filter(|it| !it.is_empty()).map(PathBuf::from);
        let (mut invocation, mut arguments) = (Self { store, ..Self::default() }, env::args_os().skip(1));
        while let Some(argument) = arguments.next() {
            let text = argument.to_string_lossy();
            let (name, attached) = text.split_once('=').map_or((&*text, None), |(name, value)| (name, Some(value)));
            let mut value = || attached.map(OsString::from).or_else(|| arguments.next());
            match name {
                "--agent" => invocation.agent = value().map(|it| it.to_string_lossy().into_owned()),
                "--store" => invocation.store = value().map(PathBuf::from),
                "--config" => invocation.config = value().map(PathBuf::from),
                "--format" | "--cluster" => drop(value()),
                "--help" | "-h" => invocation.asks_for_help = true,
                _ if name.starts_with('-') => invocation.has_unknown_option = true,
                _ => invocation.words.push(text.to_string()),
            }
        }
        invocation
    }

    /// Answers the event on standard input.
    pub fn run(self) {
        panic::set_hook(Box::new(|_| {}));
        // The watch has a thread of its own, so that it can end a wait for input, a lock or a disk.
        let (invocation, has_ended) = (self.clone(), Arc::new(Mutex::new(false)));
        let watched = Arc::clone(&has_ended);
        let watch = thread::Builder::new().spawn(move || {
            thread::sleep(PATIENCE);
            if let Some(_held) = watched.lock().ok().filter(|has_ended| !**has_ended) {
                invocation.leave_trouble("it gave up waiting for its input, a lock, git or the disk");
                process::exit(0);
            }
        });
        let outcome = watch.map_err(Into::into).and_then(|_| {
            panic::catch_unwind(|| self.answer()).unwrap_or_else(|_| Err("it met a fault in its own code".into()))
        });
        has_ended.lock().into_iter().for_each(|mut has_ended| *has_ended = true);
        match outcome {
            Ok(answer) => answer.into_iter().for_each(|it| drop(writeln!(io::stdout(), "{it}"))),
            Err(error) => self.leave_trouble(&error.to_string()),
        }
    }

    fn leave_trouble(&self, message: &str) {
        if let Ok(home) = Home::find(self.store.as_deref()) {
            home.leave_trouble(self.client().ok().map(Client::name), message);
        }
    }

    fn client(&self) -> Result<Client> {
        let known = || format!("--agent must be one of {}", Client::ALL.map(Client::name).join(", "));
        Ok(self.agent.as_deref().and_then(Client::named).ok_or_else(known)?)
    }

    fn answer(&self) -> Result<Option<String>> {
        let mut bytes = Vec::new();
        io::stdin().take(MAX_PAYLOAD_BYTES + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_PAYLOAD_BYTES {
            // A client whose write fails may report that as an error of the hook.
            io::copy(&mut io::stdin(), &mut io::sink())?;
            return Err("a payload was larger than 32 MB".into());
        }
        if self.has_unknown_option {
            return Err("it was given an option that it does not know".into());
        }
        let text = String::from_utf8_lossy(&bytes);
        let text = failstream_ingest::mend_surrogates(text.trim_start_matches('\u{feff}'));
        let payload = serde_json::from_str(&text).map_err(|error| format!("a payload was no JSON: {error}"))?;
        let client = self.client()?;
        let event = Event::read(client, &payload)?;
        let response = respond(client, &event, &Home::find(self.store.as_deref())?, self.config.as_deref())?;
        response.logs.map(|logs| self.start_ingest(client, logs)).transpose()?;
        Ok(client.render(&event.name, &response.answer).map(|answer| answer.to_string()))
    }

    /// The clients end a slow hook with its process group, and wait for as long as its streams are open.
    fn start_ingest(&self, client: Client, mut logs: Vec<PathBuf>) -> Result<()> {
        logs.retain(|log| log.is_file());
        // OpenCode keeps all sessions in one database.
        if logs.is_empty() && client != Client::OpenCode {
            return Ok(());
        }
        let mut program = env::current_exe()?;
        if program.file_stem().is_some_and(|name| name == SMALL_PROGRAM) {
            program.set_file_name(format!("failstream{}", env::consts::EXE_SUFFIX));
        }
        let mut command = Command::new(&program);
        for (option, path) in [("--store", &self.store), ("--config", &self.config)] {
            command.args(path.iter().flat_map(|path| [option.as_ref(), path.as_os_str()]));
        }
        command.args(["hook", "finish", "--agent", client.name()]).args(logs);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        Ok(command.spawn().map(drop).map_err(|error| format!("cannot start {}: {error}", program.display()))?)
    }
}
