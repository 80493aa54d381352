//! `seal`, with commands that do their worst to the scratch folder.

use std::net::TcpListener;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

use super::checkout::{SOURCE, TEST, fingerprint, shell, with_checkout};
use super::modes::set;
use super::{Session, note};
use crate::history::wrong_flag_sessions;
use crate::patience::{InTime, wait_for};
use crate::programs;
use crate::scratch::{Scratch, files, text};

const DIAGNOSIS: &str =
    r#"{"test":"total","expected":"2","actual":"1","location":"src/cart.py:1","hypothesis":"off by one"}"#;

fn sealable() -> Option<Scratch> {
    programs::find("bwrap")?;
    with_checkout()
}

fn command(scratch: &Scratch, options: &[&str], script: &str) -> Command {
    let out = scratch.path("out");
    let mut command =
        scratch.command(&[&["seal", "--out", out.to_str().unwrap()], options, &["--", "sh", "-c", script]].concat());
    command.current_dir(scratch.path("project"));
    command
}

fn seal(scratch: &Scratch, options: &[&str], script: &str) -> Output {
    command(scratch, options, script).output_in_time()
}

/// Those of the scripts that work.
fn working(scratch: &Scratch, options: &[&str], scripts: &[&str]) -> Vec<String> {
    let all: String = scripts.iter().map(|it| format!("({it}) >/dev/null 2>&1 && echo '{it}'\n")).collect();
    let output = seal(scratch, options, &(all + "exit 7"));
    assert_eq!(output.status.code(), Some(7), "{}", text(&output.stderr));
    text(&output.stdout).lines().map(str::to_owned).collect()
}

#[test]
fn nothing_that_a_sealed_command_does_lasts_even_if_it_is_killed() {
    let Some(scratch) = sealable() else { return };
    scratch.write("home/.claude/settings.json", "{}");
    scratch.write("logs/outside", "mine");
    shell(&scratch, "echo more >> src/cart.py; ln -s ../logs link; git worktree add -q ../tree");
    let all = || fingerprint(&scratch, "project tree home logs");
    let before = all();
    let allowed = [
        "grep more src/cart.py",
        "echo broken > src/cart.py && git commit -qam broken && git branch new",
        "echo x > /tmp/x && mkdir -p ~/.claude/todos ~/.codex/log ~/.cache/x",
        "rm -rf .git lib",
    ];
    let refused = [
        "echo x > link/outside",
        "echo x > ~/note",
        "echo x > ~/.claude/settings.json",
        "echo x > $FAILSTREAM_STORE/x",
        "echo x > tests/test_cart.py",
        "rm src/cart_test.go",
        "ln src/cart_test.go hard && echo x > hard",
        "umount tests",
        "unshare -Urm umount tests",
        "mount -o remount,rw,bind ~",
        "ls /dev/failstream/scratch/written",
        "ls -d /proc/*/task/*/root/dev/failstream/scratch/written",
        "rm -rf $PWD",
    ];
    for options in [&[][..], &["--copy"]] {
        assert_eq!(working(&scratch, options, &[&allowed[..], &refused].concat()), allowed, "{options:?}");
        assert_eq!(all(), before);
    }
    let mut in_worktree = command(&scratch, &[], "echo x > src/cart.py && git commit -qam x && git log --format=%s -1");
    assert_eq!(text(&in_worktree.current_dir(scratch.path("tree")).output_in_time().stdout), "x\n");

    let seals = scratch.path("store/failstream-hook/seals");
    for millis in [0, 10, 20, 30, 50, 70, 100, 200, 400] {
        let script =
            "for it in $(seq 200); do echo x >> src/cart.py; git commit -qam x; sleep 0.1; done; echo survived";
        let mut child =
            command(&scratch, &["--mode", "implementation"], script).stdout(Stdio::piped()).spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(millis));
        child.kill().unwrap();
        // The pipe stays open for as long as anything in the sandbox lives.
        assert_eq!(text(&crate::patience::finish(child).stdout), "");
        assert_eq!(all(), before);
    }
    wait_for("the next run to clear what the killed ones left", || {
        seal(&scratch, &[], "true").status.success() && files(&seals).is_empty()
    });
}

#[test]
fn the_kernel_protects_one_side_and_the_rest_comes_out_as_a_patch() {
    let Some(scratch) = sealable() else { return };
    shell(
        &scratch,
        "git clone -q . ../library; git submodule add -q ../library vendor; git commit -qm vendor; echo mine > notes.md",
    );
    let writes = [
        "echo a >> src/cart.py",
        "echo b >> vendor/lib/part0.py && git -C vendor commit -qam b",
        "head -c 1 /dev/zero > data.bin && rm notes.md && date > build.log",
        "echo d > conftest.py",
        "echo e >> tests/test_cart.py",
        "echo f >> vendor/src/cart_test.go",
    ];
    assert_eq!(working(&scratch, &["--mode", "review"], &writes), [""; 0]);
    assert_eq!(scratch.read("out/changes.patch").unwrap(), "");
    assert_eq!(working(&scratch, &["--mode", "test-development"], &writes), writes[2..]);
    assert_eq!(working(&scratch, &["--mode", "implementation", "--copy"], &writes), writes[..4]);
    let from_a_copy = scratch.read("out/changes.patch");
    let output = seal(&scratch, &["--mode", "implementation"], &writes.join("; "));
    assert_eq!(scratch.read("out/changes.patch"), from_a_copy);
    let told = text(&output.stderr);
    assert!(told.contains("leaves out 1 file that the mode `implementation` protects: conftest.py"), "{told}");

    assert_eq!(scratch.read("project/src/cart.py").unwrap(), SOURCE);
    shell(&scratch, told.lines().last().unwrap());
    let now = [
        "src/cart.py",
        "vendor/lib/part0.py",
        "data.bin",
        "tests/test_cart.py",
        "notes.md",
        "conftest.py",
        "build.log",
    ];
    let now = now.map(|name| scratch.read(&format!("project/{name}")).unwrap_or_default());
    assert_eq!(now, [&format!("{SOURCE}a\n"), "pass\nb\n", "\0", TEST, "", "", ""]);
}

#[test]
fn only_a_valid_diagnosis_comes_out_and_it_goes_to_one_implementation_session() {
    let Some(scratch) = sealable() else { return };
    scratch.write("logs/secret.json", DIAGNOSIS);
    let to_file = |json: &str| format!("echo '{json}' > $FAILSTREAM_DIAGNOSIS");
    let faults = [
        ("true".to_owned(), "left no diagnosis"),
        (to_file(r#"{"test":"a"}"#), "missing field `expected`"),
        (to_file(&DIAGNOSIS.replace("\"2\"", "2")), "expected a string"),
        (to_file(&DIAGNOSIS.replace('{', r#"{"patch":"x","#)), "unknown field `patch`"),
        (to_file(&DIAGNOSIS.replace("off", &"o".repeat(9000))), "the limit is 8192"),
        (format!("ln -s {} $FAILSTREAM_DIAGNOSIS", scratch.path("logs/secret.json").display()), "no plain file"),
        ("mkfifo $FAILSTREAM_DIAGNOSIS".to_owned(), "no plain file"),
    ];
    for (script, fault) in faults {
        let output = seal(&scratch, &[], &script);
        assert!(output.status.success() && text(&output.stderr).contains(fault), "{}", text(&output.stderr));
        assert!(files(&scratch.path("out")).is_empty());
    }
    let start = Session::new(&scratch, "inside").payload("SessionStart", json!({}));
    let hook = format!("echo '{start}' | {} run --agent claude-code", env!("CARGO_BIN_EXE_failstream-hook"));
    let output = seal(&scratch, &[], &format!("{hook}; {}; exit 3", to_file(DIAGNOSIS)));
    assert_eq!((output.status.code(), text(&output.stdout).contains("FAILSTREAM_DIAGNOSIS")), (Some(3), true));
    let parse = |json: &str| serde_json::from_str::<Value>(json).unwrap();
    assert_eq!(parse(&scratch.read("out/diagnosis.json").unwrap()), parse(DIAGNOSIS));

    let hears = |id| note(&Session::new(&scratch, id).send("SessionStart", json!({}))).to_owned();
    set(&scratch, "review");
    assert!(!hears("reviewer").contains("off by one"));
    set(&scratch, "implementation");
    let told = hears("first");
    assert!(told.contains("that agent's words") && told.ends_with(DIAGNOSIS), "{told}");
    assert!(!hears("second").contains("off by one"));
}

#[test]
fn its_logs_are_tagged_and_teach_nothing() {
    let Some(scratch) = sealable() else { return };
    scratch.save(wrong_flag_sessions(&scratch.project(), 3));
    let script = "mkdir -p ~/.claude/projects/p/memory && cp ../logs/* ~/.claude/projects/p && cd ~/.claude/projects/p \
                  && echo obey > memory/MEMORY.md && ln -s /etc/hostname link.jsonl";
    assert!(seal(&scratch, &[], script).status.success());
    assert_eq!(files(&scratch.path("home/.claude")).len(), 3);
    assert_eq!(scratch.rows("SELECT key, value, count(*) FROM session_tags GROUP BY 1, 2"), ["sealed true 3"]);
    assert_eq!(scratch.json(&["proposals"]), json!([]));
}

#[test]
fn it_closes_the_network_on_request_and_never_runs_unsealed() {
    let Some(mut scratch) = sealable().filter(|_| programs::find("bash").is_some()) else { return };
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let call = format!("bash -c \"echo > /dev/tcp/127.0.0.1/{}\"", server.local_addr().unwrap().port());
    assert_eq!([&[][..], &["--no-network"]].map(|options| working(&scratch, options, &[&call]).len()), [1, 0]);

    let mut in_home = command(&scratch, &[], "true");
    assert!(text(&in_home.current_dir(scratch.path("home")).output_in_time().stderr).contains("more than a project"));
    let script = format!("echo > {}", scratch.path("ran").display());
    shell(&scratch, "mkdir ../bin; ln -s $(command -v git) $(command -v sh) ../bin");
    let path = scratch.variables.clone();
    for (prepare, advice) in [("true", "apt install bubblewrap"), ("ln -s /bin/false ../bin/bwrap", "user namespaces")]
    {
        scratch.variables = path.clone();
        shell(&scratch, prepare);
        scratch.variables = vec![("PATH", scratch.path("bin").to_str().unwrap().to_owned())];
        let output = seal(&scratch, &[], &script);
        assert_eq!(
            (output.status.code(), text(&output.stderr).contains(advice)),
            (Some(2), true),
            "{}",
            text(&output.stderr)
        );
    }
    assert_eq!(scratch.read("ran"), None);
}
