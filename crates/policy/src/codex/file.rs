//! One `.rules` file, checked as the client checks it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::rule::Rule;
use super::starlark::{self, Fault, Invocation, Value};
use crate::words::{base_name, listed};
use crate::{Decision, Scope};

const FUNCTIONS: [&str; 3] = ["prefix_rule", "host_executable", "network_rule"];
const PROTOCOLS: &str = "http https https_connect http-connect socks5_tcp socks5_udp";

/// For a program's name, the only paths that its rules also cover.
pub(super) type Executables = BTreeMap<String, Vec<String>>;

/// One `.rules` file.
#[derive(Debug, Clone)]
pub struct RulesFile {
    /// Where it is.
    pub path: PathBuf,
    /// Whose it is.
    pub scope: Scope,
    /// It counts only once the person trusts the project.
    pub untrusted: bool,
    pub(super) contents: Result<Contents, Fault>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Contents {
    pub(super) rules: Vec<Rule>,
    pub(super) executables: Executables,
}

impl RulesFile {
    /// Never fails: a text whose rules are not known gives a file with a [`fault`](Self::fault).
    pub fn parse(path: PathBuf, text: &str) -> Self {
        Self { path, scope: Scope::CommandLine, untrusted: false, contents: Contents::parse(text) }
    }

    /// Why its rules are not known.
    pub fn fault(&self) -> Option<&Fault> {
        self.contents.as_ref().err()
    }
}

type Checked<T> = Result<T, &'static str>;

impl Contents {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let mut contents = Self::default();
        for call in starlark::evaluate(text, &FUNCTIONS)? {
            let line = call.line;
            let outcome = match call.function {
                "prefix_rule" => prefix_rule(call).map(|rule| contents.rules.push(rule)),
                "host_executable" => host_executable(call).map(|entry| contents.executables.extend([entry])),
                _ => check_network_rule(call),
            };
            outcome.map_err(|reason| Fault::Invalid(line, reason))?;
        }
        Ok(contents)
    }

    /// Whether it holds a rule with just this text, as failstream would write it.
    pub fn holds(&self, rule: &str) -> bool {
        self.rules.iter().any(|known| known.to_string() == rule)
    }
}

/// The arguments in the order of `parameters`.
fn bind<const N: usize>(call: Invocation, parameters: [&str; N]) -> Checked<[Option<Value>; N]> {
    let mut values = [const { None }; N];
    let mut is_positional = true;
    for (position, (name, value)) in call.arguments.into_iter().enumerate() {
        is_positional &= name.is_none();
        let place = if is_positional { Some(position) } else { parameters.iter().position(|it| Some(*it) == name) };
        let slot = place.and_then(|place| values.get_mut(place)).ok_or("an argument is unknown or misplaced")?;
        if slot.replace(value).is_some() {
            return Err("an argument is given twice");
        }
    }
    Ok(values)
}

fn text(value: Option<Value>) -> Checked<String> {
    match value {
        Some(Value::Text(text)) => Ok(text),
        _ => Err("a string is missing"),
    }
}

fn list(value: Option<Value>) -> Checked<Vec<Value>> {
    match value {
        Some(Value::List(items)) => Ok(items),
        _ => Err("a list is missing"),
    }
}

fn texts(value: Option<Value>) -> Checked<Vec<String>> {
    list(value)?.into_iter().map(Some).map(text).collect()
}

/// For each item, the words of a list, or what `split` makes of a string.
fn word_lists(value: Option<Value>, split: fn(String) -> Option<Vec<String>>) -> Checked<Vec<Vec<String>>> {
    let words = |item| match item {
        Value::Text(text) => split(text).ok_or("an example has a quote that does not close"),
        list => texts(Some(list)),
    };
    let lists: Vec<Vec<String>> = list(value)?.into_iter().map(words).collect::<Checked<_>>()?;
    if lists.iter().any(Vec::is_empty) { Err("an example or a list of alternatives is empty") } else { Ok(lists) }
}

fn check_justification(value: Option<Value>) -> Checked<()> {
    if value.is_some() && text(value)?.trim().is_empty() { Err("the justification is empty") } else { Ok(()) }
}

fn prefix_rule(call: Invocation) -> Checked<Rule> {
    let [pattern, decision, matching, others, justification] =
        bind(call, ["pattern", "decision", "match", "not_match", "justification"])?;
    check_justification(justification)?;
    let rule = Rule {
        pattern: word_lists(pattern, |word| Some(vec![word]))?,
        decision: decision.map_or(Ok(Decision::Allow), |name| Rule::decision_named(&text(Some(name))?))?,
    };
    if rule.pattern.is_empty() {
        return Err("the pattern is empty");
    }
    for (examples, must_match) in [(matching, true), (others, false)] {
        let examples = word_lists(examples.or(Some(Value::List(Vec::new()))), |line| shlex::split(&line))?;
        if examples.iter().any(|words| rule.matches(words, &Executables::new()) != must_match) {
            return Err("an example under `match` or `not_match` does not hold");
        }
    }
    Ok(rule)
}

fn host_executable(call: Invocation) -> Checked<(String, Vec<String>)> {
    let [name, paths] = bind(call, ["name", "paths"])?;
    let (name, paths) = (text(name)?, texts(paths)?);
    let is_its_path = |path: &String| path.starts_with('/') && base_name(path) == name;
    if name.is_empty() || name.contains('/') || !paths.iter().all(is_its_path) {
        return Err("an executable takes a bare name, and absolute paths that end in it");
    }
    Ok((name, paths))
}

/// Network rules decide no command, but a bad one spoils the file.
fn check_network_rule(call: Invocation) -> Checked<()> {
    let [host, protocol, decision, justification] = bind(call, ["host", "protocol", "decision", "justification"])?;
    let (host, protocol, decision) = (text(host)?, text(protocol)?, text(decision)?);
    if host.trim().is_empty() || host.trim().contains(['*', '/', '?', '#', ' ']) || !listed(PROTOCOLS, &protocol) {
        return Err("a network rule takes one host and a known protocol");
    }
    if decision != "deny" {
        Rule::decision_named(&decision)?;
    }
    check_justification(justification)
}
