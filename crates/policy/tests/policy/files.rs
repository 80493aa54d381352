//! Finding, reading and replacing files.

use std::fs;
use std::path::Path;

use failstream_policy::claude_code::{Call, InstructionFile, Locations, Mode, Policy};
use failstream_policy::edit::{Draft, FileError, apply, read_file, replace_file};
use failstream_policy::{Decision, Scope};
use tempfile::{TempDir, tempdir};

use crate::support::write;

fn scratch(files: &[(&str, &str)]) -> (TempDir, Locations) {
    let root = tempdir().unwrap();
    fs::create_dir_all(root.path().join("project/.git")).unwrap();
    files.iter().for_each(|(name, text)| write(&root.path().join(name), text));
    let locations = Locations {
        project: root.path().join("project"),
        home: Some(root.path().join("home")),
        ..Locations::default()
    };
    (root, locations)
}

fn text_after_adding(file: &InstructionFile) -> String {
    apply(&[file.add_line("a")], read_file(&file.path).unwrap().as_deref()).unwrap().text.unwrap()
}

#[test]
fn an_absent_project_still_has_the_users_and_the_extra_settings() {
    let (root, mut locations) = scratch(&[
        ("home/.claude/settings.json", r#"{"permissions": {"allow": ["Bash(make a)"]}}"#),
        ("extra.json", r#"{"permissions": {"allow": ["Bash(make b)"]}}"#),
    ]);
    locations.project = root.path().join("absent");
    locations.extra_settings = Some(root.path().join("extra.json"));
    let verdict = Policy::load(&locations).decide(&Call::bash("make a && make b", None), Mode::Default);
    assert_eq!((verdict.decision, verdict.file), (Decision::Allow, locations.settings_path(Scope::User)));
}

#[test]
fn a_subfolder_takes_only_the_local_file_from_the_repository_root() {
    let (root, mut locations) = scratch(&[
        ("project/.claude/settings.json", "{}"),
        ("project/.claude/settings.local.json", "{}"),
        ("project/sub/a", ""),
    ]);
    locations.project = root.path().join("project/sub");
    assert_eq!(locations.read_settings().iter().map(|file| file.scope).collect::<Vec<_>>(), [Scope::Local]);
}

#[test]
fn agents_md_is_never_hidden() {
    let (root, locations) = scratch(&[("project/AGENTS.md", "rules\n")]);
    let project = root.path().join("project");
    assert_eq!(locations.instruction_file(Scope::Project).unwrap().path, project.join("AGENTS.md"));
    assert!(!text_after_adding(&locations.instruction_file(Scope::Project).unwrap()).contains('@'));
    assert!(text_after_adding(&locations.instruction_file(Scope::Local).unwrap()).contains("\n@AGENTS.md\n"));
    assert!(text_after_adding(&InstructionFile::at(project.join(".claude/CLAUDE.md"))).contains("\n@../AGENTS.md\n"));

    write(&project.join("CLAUDE.md"), "other\n");
    assert_eq!(locations.instruction_file(Scope::Project).unwrap().path, project.join("CLAUDE.md"));
    assert!(!text_after_adding(&locations.instruction_file(Scope::Local).unwrap()).contains('@'));
}

#[test]
fn always_loaded_files_follow_imports_once() {
    let (root, locations) = scratch(&[
        ("home/.claude/CLAUDE.md", "1234567\n<!-- not\nsent -->\n"),
        ("project/CLAUDE.md", "@a.md `@b.md`\n"),
        ("project/a.md", "@CLAUDE.md\n"),
        ("project/b.md", "unread"),
        ("project/AGENTS.md", "hidden"),
        ("project/.claude/rules/all.md", "abc"),
        ("project/.claude/rules/some.md", "---\npaths: src\n---\n"),
    ]);
    let loaded = locations.always_loaded();
    let found: Vec<_> =
        loaded.iter().filter_map(|file| Some((file.path.strip_prefix(root.path()).ok()?, file.tokens))).collect();
    let expected = [
        ("home/.claude/CLAUDE.md", 2),
        ("project/CLAUDE.md", 4),
        ("project/a.md", 3),
        ("project/.claude/rules/all.md", 1),
    ];
    assert_eq!(found, expected.map(|(name, tokens)| (Path::new(name), tokens)));
}

#[test]
fn a_file_is_replaced_only_while_it_is_as_expected() {
    let root = tempdir().unwrap();
    let path = root.path().join("new/a.json");
    replace_file(&path, None, Some("one")).unwrap();
    assert!(matches!(replace_file(&path, None, Some("two")), Err(FileError::Changed(_))));
    assert!(matches!(replace_file(&path, Some("other"), None), Err(FileError::Changed(_))));
    replace_file(&path, Some("one"), Some("two")).unwrap();
    replace_file(&path, Some("two"), None).unwrap();
    assert_eq!(fs::read_dir(root.path().join("new")).unwrap().count(), 0);
}

#[test]
fn a_reader_sees_the_old_text_or_the_new() {
    let root = tempdir().unwrap();
    let path = root.path().join("a");
    let texts = ["a".repeat(300_000), "b".repeat(200_000)];
    write(&path, &texts[0]);
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            (0..20).for_each(|round| replace_file(&path, Some(&texts[round % 2]), Some(&texts[1 - round % 2])).unwrap())
        });
        while !writer.is_finished() {
            assert!(texts.contains(&fs::read_to_string(&path).unwrap()));
        }
    });
}

#[cfg(unix)]
#[test]
fn permissions_and_links_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let root = tempdir().unwrap();
    let (real, link) = (root.path().join("dotfiles/real"), root.path().join("link"));
    write(&real, "one");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("dotfiles/real", &link).unwrap();
    replace_file(&link, Some("one"), Some("two")).unwrap();
    assert!(link.is_symlink());
    assert_eq!(
        (fs::read_to_string(&real).unwrap().as_str(), fs::metadata(&real).unwrap().permissions().mode() & 0o777),
        ("two", 0o640)
    );

    fs::hard_link(&real, root.path().join("twin")).unwrap();
    assert!(matches!(replace_file(&real, Some("two"), Some("three")), Err(FileError::Refused(..))));
}

#[cfg(target_os = "linux")]
#[test]
fn the_access_list_and_attributes_are_kept_and_none_is_gained() {
    const ACCESS: &str = "system.posix_acl_access";
    // The owner and user 1234 may read and write, and the group may not.
    let entries: [(u16, u16, u32); 5] = [(1, 6, !0), (2, 6, 1234), (4, 0, !0), (0x10, 6, !0), (0x20, 0, !0)];
    let entries =
        entries.map(|(tag, bits, who)| [&tag.to_le_bytes()[..], &bits.to_le_bytes(), &who.to_le_bytes()].concat());
    let list = [2_u32.to_le_bytes().to_vec(), entries.concat()].concat();
    let root = tempdir().unwrap();
    let (listed, plain) = (root.path().join("listed"), root.path().join("plain"));
    [&listed, &plain].into_iter().for_each(|file| write(file, "one"));
    if xattr::set(&listed, ACCESS, &list).and_then(|()| xattr::set(&listed, "user.note", b"mine")).is_err() {
        return eprintln!("skipping a test that needs access lists");
    }
    xattr::set(root.path(), "system.posix_acl_default", &list).unwrap();
    [&listed, &plain].into_iter().for_each(|file| replace_file(file, Some("one"), Some("two")).unwrap());
    assert_eq!([&listed, &plain].map(|file| xattr::get(file, ACCESS).unwrap()), [Some(list), None]);
    assert_eq!(xattr::get(&listed, "user.note").unwrap().unwrap(), b"mine");
}

#[test]
fn the_next_write_removes_the_draft_of_a_killed_run_and_no_other() {
    let root = tempdir().unwrap();
    let [stale, theirs, slow, quick] =
        [".failstream-Ab12Cd.tmp", ".failstream-my-notes.tmp", "slow", "quick"].map(|name| root.path().join(name));
    [&stale, &theirs].into_iter().for_each(|file| write(file, "half"));
    let at_work = Draft::new(&slow, "one").unwrap();
    replace_file(&quick, None, Some("two")).unwrap();
    at_work.publish().unwrap();
    assert_eq!([stale, theirs, slow].map(|file| file.exists()), [false, true, true]);
}
