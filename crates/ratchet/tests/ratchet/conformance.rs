//! What holds of every agent in the registry.

use std::collections::BTreeSet;

use failstream_policy::edit::replace_file;
use failstream_policy::{Decision, Scope};
use failstream_ratchet::{
    AGENTS, Agent, Destination, Error, FileEdit, Place, Proposal, Replay, RuleAction, TypedCall, agent, plan,
};
use serde_json::json;

use crate::support::{Machine, with};

fn accept(machine: &Machine, proposal: &Proposal, scope: Option<Scope>) {
    let destination = Destination { scope, ..Destination::default() };
    let edits = plan(&proposal.change, &machine.workspace(&proposal.agent), &destination).unwrap();
    assert!(!edits.is_empty(), "{} writes nothing for {}", proposal.agent, proposal.title);
    for FileEdit { path, before, after, .. } in edits {
        assert!(path.starts_with(machine.path("")), "{} is outside the given folders", path.display());
        replace_file(&path, before.as_deref(), after.as_deref()).unwrap();
    }
}

#[test]
fn every_agent_conforms() {
    assert_eq!(AGENTS.iter().map(|it| it.name()).collect::<BTreeSet<_>>().len(), AGENTS.len());
    for &each in AGENTS {
        assert_eq!(agent(each.name()).name(), each.name());
        reads_the_instruction_that_is_written(each);
        gets_only_what_it_is_capable_of(each);
        is_moved_by_its_variables(each);
        obeys_the_rule_that_is_written(each);
        never_sees_the_calls_of_another(each);
    }
}

fn reads_the_instruction_that_is_written(agent: &dyn Agent) {
    let (machine, name) = (Machine::new(), agent.name());
    let lesson = [machine.pattern(name, "rewrite", "make test")];
    let [proposal] = &machine.proposals(name, &[], &lesson)[..] else { panic!("{name} gets no lesson") };
    accept(&machine, proposal, None);
    let loaded: Vec<_> = machine.workspace(name).always_loaded().into_iter().map(|file| file.path).collect();
    assert_eq!(loaded, [machine.path("project").join(&proposal.files[0])], "{name}");
    assert!(machine.proposals(name, &[], &lesson).is_empty(), "{name} is taught twice");
}

fn gets_only_what_it_is_capable_of(agent: &dyn Agent) {
    let (machine, name, can) = (Machine::new(), agent.name(), agent.capabilities());
    for (template, is_capable) in [
        ("default_timeout", can.timeout_setting.is_some()),
        ("unchecked", can.stop_hook.is_some()),
        ("delegate_tools", can.delegate_folder.is_some()),
    ] {
        let pattern = [machine.pattern(name, template, "reviewer")];
        let proposals = machine.proposals(name, &[], &pattern);
        assert_eq!(proposals.len(), usize::from(is_capable), "{template} for {name}");
        for proposal in proposals.iter().filter(|it| !it.files.is_empty()) {
            accept(&machine, proposal, None);
            assert!(machine.proposals(name, &[], &pattern).is_empty(), "{template} is not found again for {name}");
        }
    }
    assert_eq!(can.script_folder.split('/').count(), 2, "a script climbs two folders to the project");
}

fn is_moved_by_its_variables(agent: &dyn Agent) {
    let machine = Machine::new();
    for &variable in agent.folder_variables() {
        let mut place = Place { project: machine.path("project"), folders: machine.folders() };
        place.folders.variables.insert(variable, machine.path("moved"));
        assert!(agent.instruction_file(&place, Scope::User).unwrap().starts_with(machine.path("moved")), "{variable}");
    }
}

fn obeys_the_rule_that_is_written(agent: &dyn Agent) {
    let (machine, name) = (Machine::new(), agent.name());
    // OpenCode asks only where it is told to.
    machine.write("home/.config/opencode/opencode.json", r#"{"permission": {"bash": "ask"}}"#);
    let calls: Vec<_> = (0..3).map(|number| machine.call(name, number, "cargo test")).collect();
    let proposals = machine.proposals(name, &calls, &[]);
    let place = Place { project: machine.path("project"), folders: machine.folders() };
    let input = json!({ "command": "cargo test" });
    let check =
        || agent.check_call(&place, TypedCall { tool: "Bash", input: &input, mode: None, extra_file: None }, &mut drop);
    if !agent.capabilities().has_rules {
        assert!(proposals.is_empty() && check().is_err() && agent.settings_file(&place, None).is_none(), "{name}");
        return;
    }
    let [opening] = &proposals[..] else { panic!("{name} gets no allow rule") };
    assert_eq!(opening.change.rule_action, Some(RuleAction::Allow));
    assert_eq!(agent.check_rule(&opening.change.rules[0], Decision::Allow), Ok(None));
    assert_eq!(opening.replay.as_ref().map(|it| (it.asks_before, it.asks_after)), Some((3, 0)), "{name}");
    assert_ne!(check().unwrap().decision, "allow");
    // The user's files need no trust.
    accept(&machine, opening, Some(Scope::User));
    assert_eq!(check().unwrap().decision, "allow");
    assert!(machine.proposals(name, &calls, &[]).is_empty(), "{name} still asks");

    let refusal = json!({ "outcome": "denied", "cause": "person", "prompt": "refused" });
    let refused = [with(machine.call(name, 0, "git push"), refusal)];
    let boundary = [with(machine.pattern(name, "close_command", "git push"), json!({ "detail": "person" }))];
    let [closing] = &machine.proposals(name, &refused, &boundary)[..] else { panic!("{name} gets no deny rule") };
    let mut replay = Replay::default();
    let project = machine.project(name, &[machine.call(name, 0, "git push origin"), machine.call(name, 1, "git log")]);
    project.replay_into(&mut replay, &[], &closing.change.rules).unwrap();
    assert_eq!(replay.successes_blocked, 1, "{name}");
}

fn never_sees_the_calls_of_another(agent: &dyn Agent) {
    let machine = Machine::new();
    let others = AGENTS.iter().map(|it| it.name()).chain(["novel"]).filter(|name| *name != agent.name());
    let calls: Vec<_> = others.map(|name| machine.call(name, 0, "cargo test")).collect();
    let mut replay = Replay::default();
    machine.project(agent.name(), &calls).replay_into(&mut replay, &[], &[]).unwrap();
    assert_eq!(replay.calls, 0);
}

#[test]
fn an_unknown_agent_gets_a_line_to_place_by_hand() {
    let machine = Machine::new();
    machine.write("project/CLAUDE.md", "");
    let calls: Vec<_> = (0..3).map(|number| machine.call("novel", number, "cargo test")).collect();
    let patterns = ["rewrite", "default_timeout", "unchecked"].map(|it| machine.pattern("novel", it, "make test"));
    let [lesson] = &machine.proposals("novel", &calls, &patterns)[..] else { panic!("it gets more than the lesson") };
    assert!(lesson.files.is_empty() && lesson.notes.iter().any(|note| note.contains("Add the line")));
    let planned = plan(&lesson.change, &machine.workspace("novel"), &Destination::default());
    assert!(matches!(planned, Err(Error::NoFile(_))));
}
