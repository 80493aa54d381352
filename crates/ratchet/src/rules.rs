//! The permission rules of a project, whichever agent's they are.

use std::path::Path;

use failstream_policy::claude_code::Boundary;
use failstream_policy::{Choice, Decision, Prompt, RuleError, claude_code, codex};

use crate::folders::Folders;
use crate::history::PastCall;

pub const CLAUDE_CODE: &str = "claude-code";
pub const CODEX: &str = "codex";
/// Every other agent gets instructions only.
pub const AGENTS_WITH_RULES: [&str; 2] = [CLAUDE_CODE, CODEX];

#[derive(Debug, Clone)]
pub(crate) enum Rules {
    ClaudeCode(claude_code::Policy),
    Codex(codex::Policy),
    /// The agent has none that we can read.
    Unknown,
}

/// A call as its agent's rules see it.
#[derive(Debug)]
pub(crate) enum Request {
    ClaudeCode(claude_code::Call, claude_code::Mode),
    Codex(codex::Call, codex::Mode),
}

/// A call is refused, by this rule or else by the mode.
pub(crate) struct Denial {
    pub rule: Option<String>,
}

impl Rules {
    pub(crate) fn load(agent: &str, project: &Path, folders: &Folders) -> Self {
        match agent {
            CLAUDE_CODE => Self::ClaudeCode(claude_code::Policy::load(&folders.claude_code(project))),
            CODEX => Self::Codex(codex::Policy::load(&folders.codex(project))),
            _ => Self::Unknown,
        }
    }

    /// As if no file held a rule.
    pub(crate) fn blank(agent: &str, project: &Path) -> Self {
        match agent {
            CLAUDE_CODE => Self::ClaudeCode(claude_code::Policy::from_files(project, None, Vec::new())),
            CODEX => Self::Codex(codex::Policy::default()),
            _ => Self::Unknown,
        }
    }

    pub(crate) fn with(&self, list: Decision, rules: &[String]) -> Result<Self, RuleError> {
        Ok(match self {
            Self::ClaudeCode(policy) => Self::ClaudeCode(policy.with_rules(list, rules)?),
            Self::Codex(policy) => Self::Codex(policy.with_rules(list, rules)?),
            Self::Unknown => Self::Unknown,
        })
    }

    pub(crate) fn decide(&self, request: &Request) -> Decision {
        match (self, request) {
            (Self::ClaudeCode(policy), Request::ClaudeCode(call, mode)) => policy.decision(call, *mode),
            (Self::Codex(policy), Request::Codex(call, mode)) => policy.decide(call, *mode).decision.into(),
            _ => Decision::Ask,
        }
    }

    /// False if no allow rule here can bear on the request.
    pub(crate) fn may_grant(&self, request: &Request) -> bool {
        match (self, request) {
            (Self::ClaudeCode(policy), Request::ClaudeCode(call, _)) => policy.may_grant(call),
            _ => true,
        }
    }

    pub(crate) fn denial(&self, request: &Request) -> Option<Denial> {
        let (decision, rule) = match (self, request) {
            (Self::ClaudeCode(policy), Request::ClaudeCode(call, mode)) => {
                let verdict = policy.decide(call, *mode);
                (verdict.decision, verdict.rule)
            }
            // The other approval policies refuse some calls before any rule is looked at.
            (Self::Codex(policy), Request::Codex(call, _)) => {
                let verdict = policy.decide(call, codex::Mode::default());
                (verdict.decision.into(), verdict.rule)
            }
            _ => return None,
        };
        (decision == Decision::Deny).then_some(Denial { rule })
    }

    /// Whether rules decide the calls that meet such a boundary.
    pub(crate) fn govern(&self, boundary: &Boundary) -> bool {
        matches!((self, boundary), (Self::ClaudeCode(_), _) | (Self::Codex(_), Boundary::Command(_)))
    }

    pub(crate) fn deny_rule(&self, boundary: &Boundary) -> Option<String> {
        match (self, boundary) {
            (Self::ClaudeCode(policy), _) => policy.deny_rule(boundary),
            (Self::Codex(_), Boundary::Command(form)) => codex::forbidding_rule(form),
            _ => None,
        }
    }

    /// Whether a file already holds the rule, even one that waits for trust.
    pub(crate) fn hold(&self, list: Decision, rule: &str) -> bool {
        match self {
            Self::ClaudeCode(policy) => {
                policy.files().iter().any(|file| file.voided.is_none() && file.rules(list).any(|known| known == rule))
            }
            Self::Codex(policy) => policy.holds(rule),
            Self::Unknown => false,
        }
    }

    /// `calls` are of this agent, so that the choice's indexes point into them.
    pub(crate) fn choose(&self, calls: &[&PastCall], min_sessions: usize) -> Choice {
        match self {
            Self::ClaudeCode(policy) => {
                let prompts = calls.iter().filter_map(|past| match &past.request {
                    Request::ClaudeCode(call, mode) => Some(prompt(past, call, *mode)),
                    Request::Codex(..) => None,
                });
                policy.choose_allow_rules(&prompts.collect::<Vec<_>>(), min_sessions)
            }
            Self::Codex(policy) => {
                let prompts = calls.iter().filter_map(|past| match &past.request {
                    Request::Codex(call, mode) => Some(prompt(past, call, *mode)),
                    Request::ClaudeCode(..) => None,
                });
                policy.choose_allow_rules(&prompts.collect::<Vec<_>>(), min_sessions)
            }
            Self::Unknown => Choice::default(),
        }
    }
}

fn prompt<'a, Call, Mode>(past: &'a PastCall, call: &'a Call, mode: Mode) -> Prompt<'a, Call, Mode> {
    let (session, weight) = (&past.incident.call.session_id, past.incident.worth.max(1));
    Prompt { call, mode, session, weight, observed: past.prompt.is_some() }
}
