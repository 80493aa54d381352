//! Limits on waiting, so that a test which hangs fails. They are generous, since the machine may be loaded.

use std::io::{self, Read, Write};
use std::process::{self, Child, Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

pub const FOR_ONE_STEP: Duration = Duration::from_secs(10 * 60);
const FOR_ONE_TEST: Duration = Duration::from_secs(40 * 60);

pub trait InTime {
    /// As `Command::output`.
    fn output_in_time(&mut self) -> Output;
}

impl InTime for Command {
    fn output_in_time(&mut self) -> Output {
        finish(self.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }
}

/// As `Child::wait_with_output`, but a child that does not end is killed, and fails the test.
pub fn finish(child: Child) -> Output {
    finish_within(FOR_ONE_STEP, child).expect("the command did not end")
}

fn finish_within(limit: Duration, mut child: Child) -> Option<Output> {
    let start = Instant::now();
    drop(child.stdin.take());
    let (stdout, stderr) = (drain(child.stdout.take()), drain(child.stderr.take()));
    while child.try_wait().unwrap().is_none() {
        if start.elapsed() > limit {
            child.kill().unwrap();
            child.wait().unwrap();
            return None;
        }
        thread::sleep(Duration::from_millis(5));
    }
    let [stdout, stderr] = [stdout, stderr].map(|pipe| pipe.recv_timeout(limit).ok());
    Some(Output { status: child.wait().unwrap(), stdout: stdout?, stderr: stderr? })
}

fn drain(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        if let Some(mut pipe) = pipe {
            pipe.read_to_end(&mut bytes).unwrap();
        }
        sender.send(bytes)
    });
    receiver
}

pub fn wait_for(what: &str, mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < FOR_ONE_STEP, "waited in vain for {what}");
        thread::sleep(Duration::from_millis(100));
    }
}

/// Ends the whole run unless it is dropped in time. That bounds every other wait: on a lock, a pipe or a thread.
pub struct Watchdog {
    _alive: Sender<()>,
}

impl Watchdog {
    pub fn start() -> Self {
        let (alive, receiver) = mpsc::channel();
        let test = thread::current().name().unwrap_or("a test").to_owned();
        thread::spawn(move || {
            if receiver.recv_timeout(FOR_ONE_TEST) == Err(RecvTimeoutError::Timeout) {
                // Unlike `eprintln!`, this is not captured.
                let _ = writeln!(io::stderr(), "{test} hangs");
                process::exit(101);
            }
        });
        Self { _alive: alive }
    }
}

#[cfg(unix)]
#[test]
fn a_command_that_does_not_end_is_given_up() {
    assert!(finish_within(Duration::ZERO, Command::new("sleep").arg("600").spawn().unwrap()).is_none());
}
