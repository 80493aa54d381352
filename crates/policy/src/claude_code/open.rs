//! The safe allow rules for a call that asks.

use std::borrow::Cow;

use super::bash::{Part, has_read_only_forms};
use super::call::Action;
use super::rule::is_plain_name;
use super::{Call, Mode, Policy, paths};
use crate::choice::{Candidate, Candidates, Lazy, Openable, Wording, for_each_gap};
use crate::programs::{hazard_in_name, is_plain_word, name_words, safe_form, spelled};
use crate::words::{base_name, listed};
use crate::{Cause, Choice, Decision, Gap, Hazard, Obstacle, RuleError, Scope};

const READING_VERBS: &str =
    "get list search read find view show describe lookup resolve inspect count status docs snapshot screenshot";
const ACTING_VERBS: &str = "
    create update write edit set add put post patch insert replace rename move save upsert modify close cancel
    approve assign mark start stop restart run exec execute eval evaluate shell command sql install click type
    fill fetch url request download and or";

/// Anyone can publish, or collect requests, under these domains.
const SHARED_DOMAINS: &str = "
    webhook.site pastebin.com requestbin.com pipedream.net ngrok.io ngrok.app ngrok-free.app trycloudflare.com
    workers.dev bit.ly tinyurl.com t.co nip.io sslip.io";
const PRIVATE_SUFFIXES: &str = "localhost local internal lan home corp intranet arpa";
/// The client lets some documentation hosts through by itself, and does not say which.
const DOCUMENTATION_LABELS: &str = "docs doc developer developers learn pkg dev org";

const SYSTEM_FOLDERS: &str = "etc proc sys dev var run root boot private Library System home Users ~";

/// A call that asked, in the mode that it ran in.
pub type Prompt<'a> = crate::Prompt<'a, Call, Mode>;

impl Policy {
    /// The narrowest safe rules that remove the most prompts, each needed in at least `min_sessions` sessions.
    pub fn choose_allow_rules(&self, prompts: &[Prompt], min_sessions: usize) -> Choice {
        self.choose(prompts, min_sessions)
    }

    /// Whether the call passes in the default mode, or would with rules that are safe to propose.
    pub fn could_safely_allow(&self, call: &Call) -> bool {
        let prompt = Prompt { call, mode: Mode::Default, session: "", weight: 1, observed: true };
        self.decision(call, Mode::Default) != Decision::Deny && self.choose(&[prompt], 1).uncured.is_empty()
    }

    /// As [`Self::choose_allow_rules`], for calls that `parse` gives each time that they are needed.
    pub fn choose_lazily<Source>(
        &self,
        prompts: &[crate::Prompt<Source, Mode>],
        parse: fn(&Source) -> Cow<'_, Call>,
        min_sessions: usize,
    ) -> Choice {
        Lazy { policy: self.clone(), parse }.choose(prompts, min_sessions)
    }
}

impl Openable for Policy {
    type Call = Call;
    type Mode = Mode;

    fn allows(&self, prompt: &Prompt) -> bool {
        self.decision(prompt.call, prompt.mode) == Decision::Allow
    }

    fn candidates(&self, prompt: &Prompt) -> Candidates {
        let gaps = self.decide(prompt.call, prompt.mode).uncovered;
        if gaps.is_empty() {
            return Err((prompt.call.tool().to_owned(), Obstacle::Restricted));
        }
        for_each_gap(&gaps, |gap| match for_gap(self, prompt, gap) {
            Ok(_) if self.ignores_allow_rules_in(Scope::Local) => Err(Obstacle::ManagedOnly),
            other => other,
        })
    }

    fn opened<'a>(&self, rules: impl IntoIterator<Item = &'a String>) -> Result<Self, RuleError> {
        self.with_rules(Decision::Allow, rules)
    }
}

fn for_gap(policy: &Policy, prompt: &Prompt, gap: &Gap) -> Result<Candidate, Obstacle> {
    let (widest, exact) = match (gap.cause, &prompt.call.action) {
        (Cause::AskRule, _) => return Err(Obstacle::Restricted),
        (Cause::ProtectedPath, _) => return Err(Obstacle::ProtectedPath),
        (Cause::ElaborateLine, _) => return Err(Obstacle::ElaborateLine),
        (Cause::Write, _) => return Err(Obstacle::Write),
        (Cause::Unchecked(shape), _) => return Err(Obstacle::Shape(shape)),
        (Cause::ReadOutside, _) => (folder(policy, &gap.part, prompt.call.tool() == "Read")?, None),
        (Cause::NoRule, Action::Run(line)) => {
            command(gap.command.and_then(|index| line.parts.get(index)).ok_or(Hazard::Unknown)?, prompt.observed)?
        }
        (Cause::NoRule, Action::Fetch { host }) => (domain(host, prompt.observed)?, None),
        (Cause::NoRule, Action::Skill { name }) => (skill(name, prompt.observed)?, None),
        (Cause::NoRule, _) => (tool(prompt.call.tool(), prompt.observed)?, None),
    };
    Ok(Candidate { part: gap.part.clone(), widest, exact })
}

fn command(part: &Part, observed: bool) -> Result<(Wording, Option<Wording>), Obstacle> {
    let words = part.rule_words();
    let form = safe_form(&words)?;
    // The matcher knows only some of the options that the client accepts on a read-only command.
    if !observed && has_read_only_forms(&words) {
        return Err(Obstacle::MayNotPrompt);
    }
    let exact = spelled(&words).map(|text| {
        Wording::new(
            format!("Bash({text})"),
            format!("Nothing but this exact command. {}", form.effect).trim_end().to_owned(),
        )
    });
    let Some(stem) = form.open_stem(&words).and_then(spelled) else {
        return Ok((exact.ok_or(Hazard::NotPlain)?, None));
    };
    Ok((Wording::new(format!("Bash({stem} *)"), form.with_any_arguments(&stem)), exact))
}

/// Opens one folder for reading: never a hidden or system folder, nor one just under a home.
fn folder(policy: &Policy, path: &str, is_file: bool) -> Result<Wording, Obstacle> {
    let folder = if is_file || base_name(path).contains(['.', '*']) { paths::parent(path) } else { path };
    let homes = [policy.home.clone(), paths::home_of(folder)];
    let in_home = homes.iter().filter_map(|home| paths::below(folder, home)).min_by_key(|rest| rest.len());
    let segments: Vec<&str> = in_home.unwrap_or(folder).split('/').filter(|segment| !segment.is_empty()).collect();
    let is_private = |segment: &&str| segment.starts_with('.') || hazard_in_name(segment) == Some(Hazard::Secrets);
    let is_narrow = segments.len() >= 2 && !listed(SYSTEM_FOLDERS, segments[0]) && segments[0] != "AppData";
    let encloses = [&policy.project, &policy.home].iter().any(|inner| paths::is_within(inner, folder));
    if !is_narrow || encloses || segments.iter().any(is_private) || !is_plain_word(folder) {
        return Err(Obstacle::Outside);
    }
    Ok(Wording::new(
        format!("Read(/{folder}/**)"),
        format!("Reading every file under `{folder}`, hidden ones included."),
    ))
}

fn domain(host: &str, observed: bool) -> Result<Wording, Obstacle> {
    let (Some((first, _)), Some((_, last))) = (host.split_once('.'), host.rsplit_once('.')) else {
        return Err(Hazard::Remote.into());
    };
    let is_shared =
        SHARED_DOMAINS.split_ascii_whitespace().any(|shared| host == shared || host.ends_with(&format!(".{shared}")));
    if is_shared || listed(PRIVATE_SUFFIXES, last) || !last.chars().all(|c| c.is_ascii_lowercase()) {
        return Err(Hazard::Remote.into());
    }
    if !is_plain_word(host) {
        return Err(Hazard::NotPlain.into());
    }
    if !observed && [first, last].iter().any(|label| listed(DOCUMENTATION_LABELS, label)) {
        return Err(Obstacle::MayNotPrompt);
    }
    let lets_through = format!(
        "Fetching any address on `{host}`. An address can carry data out, and a page can carry instructions in."
    );
    Ok(Wording::new(format!("WebFetch(domain:{host})"), lets_through))
}

fn skill(name: &str, observed: bool) -> Result<Wording, Obstacle> {
    if !is_plain_name(name) {
        return Err(Hazard::NotPlain.into());
    }
    hazard_in_name(name).map_or(Ok(()), Err)?;
    let lets_through = format!("The skill `{name}` with any arguments, and so the tools that its file allows.");
    observed.then(|| Wording::new(format!("Skill({name})"), lets_through)).ok_or(Obstacle::MayNotPrompt)
}

fn tool(name: &str, observed: bool) -> Result<Wording, Obstacle> {
    let lets_through = match name.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")) {
        _ if name == "WebSearch" => "Any web search. A query can carry data out.",
        _ if !is_plain_name(name) || name.contains(':') => return Err(Hazard::NotPlain.into()),
        Some((_, action)) => {
            hazard_in_name(action).map_or(Ok(()), Err)?;
            let words = name_words(action);
            let has = |verbs| words.iter().any(|word| listed(verbs, word));
            if has(ACTING_VERBS) || !has(READING_VERBS) {
                return Err(Hazard::Unknown.into());
            }
            "This one tool with any input. Its name says that it only reads; the server decides whether that is so."
        }
        None => return Err(if observed { Hazard::Unknown.into() } else { Obstacle::MayNotPrompt }),
    };
    Ok(Wording::new(name.to_owned(), lets_through.to_owned()))
}
