//! A small git checkout in the scratch folder, for the tests of modes and seals.

use std::env;
use std::process::Command;

use crate::patience::InTime;
use crate::programs;
use crate::scratch::{Scratch, text};

pub const SOURCE: &str = "def total(): return 1\n";
pub const TEST: &str = "assert total() == 2\n";

/// None if git is not installed.
pub fn with_checkout() -> Option<Scratch> {
    programs::find("git")?;
    let mut scratch = Scratch::new();
    scratch.variables.push(("PATH", env::var("PATH").unwrap()));
    scratch.write(
        "home/.gitconfig",
        "[user]\nname = Tester\nemail = tester@example.com\n[protocol \"file\"]\nallow = always\n",
    );
    scratch.write("project/src/cart.py", SOURCE);
    scratch.write("project/src/cart_test.go", TEST);
    scratch.write("project/tests/test_cart.py", TEST);
    scratch.write("project/.gitignore", "*.log\n");
    (0..12).for_each(|number| scratch.write(&format!("project/lib/part{number}.py"), "pass\n"));
    shell(&scratch, "git init -q . && git add -A && git commit -qm start");
    Some(scratch)
}

/// Runs in the project, as the person or an agent's tool would, and must work.
pub fn shell(scratch: &Scratch, script: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(scratch.path("project")).env_clear();
    let output = command.env("HOME", scratch.path("home")).envs(scratch.variables.clone()).output_in_time();
    assert!(output.status.success(), "{script}: {}", text(&output.stderr));
    text(&output.stdout)
}

/// Every name, kind, right and byte below some folders of the scratch folder.
pub fn fingerprint(scratch: &Scratch, folders: &str) -> String {
    let list = format!("find {folders} -exec ls -ldn {{}} + | awk '{{print $1, $NF}}' | sort");
    shell(scratch, &format!("cd ..; {list}; find {folders} -type f -exec cksum {{}} + | sort"))
}
