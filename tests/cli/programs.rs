//! Other programs that some tests need.

use std::env;
use std::io::{self, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// None, with a message, where it is not installed. `.ci/run` makes that a failure.
pub fn find(name: &str) -> Option<PathBuf> {
    let beside_failstream = Path::new(env!("CARGO_BIN_EXE_failstream")).with_file_name("");
    let folders = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>();
    let found = [beside_failstream].iter().chain(&folders).map(|folder| folder.join(name)).find(|path| path.is_file());
    if found.is_none() {
        assert!(env::var_os("FAILSTREAM_TEST_ALL").is_none(), "{name} is not installed");
        // Unlike `eprintln!`, this is not captured.
        io::stderr().write_all(format!("skipping a test that needs {name}\n").as_bytes()).unwrap();
    }
    found
}

/// Ends when it is dropped.
pub struct Server(Child);

impl Server {
    pub fn start(command: &mut Command) -> Self {
        Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Below the range from which the system takes the ports of clients, and never the same twice.
pub fn free_port() -> u16 {
    static TAKEN: std::sync::Mutex<Vec<u16>> = std::sync::Mutex::new(Vec::new());
    let mut taken = TAKEN.lock().unwrap();
    let is_free = |port: &u16| !taken.contains(port) && TcpListener::bind(("127.0.0.1", *port)).is_ok();
    let port = std::iter::repeat_with(|| fastrand::u16(10_000..30_000)).take(10_000).find(is_free).unwrap();
    taken.push(port);
    port
}
