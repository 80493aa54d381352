//! The kinds of pattern that a proposal can answer, and all that depends on the kind.
//!
//! A query in `queries/` names a variant in its `template` column. To add one, add the variant and its arm in
//! [`Template::traits`]; the compiler asks for nothing else.

use std::fmt;

use failstream_model::digest;
use failstream_policy::Boundary;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

use crate::measure::{self, Measure};
use crate::patterns::Pattern;
use crate::project::Project;
use crate::trim;
use crate::wording::{self, Advice, Facts};

/// The ledger stores these names, so none may change or go.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Template {
    Flag,
    Subcommand,
    Script,
    Program,
    Module,
    Command,
    ZshGlob,
    ZshEquals,
    MissingPath,
    Skill,
    Delegate,
    Habit,
    Rewrite,
    Parameter,
    OtherTool,
    Prefix,
    Variable,
    Workaround,
    Folder,
    StrayFolder,
    Quoting,
    FirstStep,
    WorktreeStep,
    ZshNoMatch,
    MissingFolder,
    NeedsPassword,
    SystemPython,
    IgnoredPath,
    ProtectedBranch,
    UnknownColumn,
    BsdSed,
    LostBackslashes,
    Steer,
    CompactEarlier,
    CapOutput,
    NarrowerRead,
    QuieterCommand,
    UnusedTools,
    UnusedSkills,
    LongInstructions,
    IdleSessions,
    DefaultTimeout,
    SlowCommand,
    LargeFile,
    LargeOutput,
    LongCommand,
    Sequence,
    Unchecked,
    DelegateTools,
    CloseCommand,
    CloseRead,
    CloseEdit,
    CloseHost,
    CloseSkill,
    CloseDelegate,
    CloseTool,
    GuardSleep,
    GuardIsolation,
    RouteWrapper,
    RouteScript,
    RouteRead,
    RouteWrite,
    RouteHost,
    Open,
    Tighten,
    /// The hook's place in a client's settings.
    Hook,
    RuleTrial,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Open,
    Close,
    Teach,
    Tune,
    Promote,
    Tighten,
    Verify,
    Trim,
    /// A decision about the hook itself, which nothing proposes.
    Hook,
}

/// Where a proposal stands in the report.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Class {
    pub kind: Kind,
    /// The category of failure that it answers.
    pub category: Option<&'static str>,
    /// The part of the harness that it mends.
    pub layer: &'static str,
}

const LESSON: Class = Class { kind: Kind::Teach, category: Some("recurring"), layer: "guides" };
const HABIT: Class = Class { kind: Kind::Teach, category: Some("slip"), layer: "guides" };
const TIMEOUT: Class = Class { kind: Kind::Tune, category: Some("timeout"), layer: "guides" };
const CONTEXT: Class = Class { kind: Kind::Tune, category: Some("context"), layer: "context" };
const SCRIPT: Class = Class { kind: Kind::Promote, category: None, layer: "guides" };
const CHECK: Class = Class { kind: Kind::Verify, category: Some("audit"), layer: "sensors" };
const DELEGATE: Class = Class { kind: Kind::Tighten, category: Some("audit"), layer: "permissions" };
const CLOSE: Class = Class { kind: Kind::Close, category: Some("denial"), layer: "permissions" };
const ROUTE: Class = Class { kind: Kind::Close, category: Some("audit"), layer: "permissions" };
const OPEN: Class = Class { kind: Kind::Open, category: Some("denial"), layer: "permissions" };
const STEER: Class = Class { kind: Kind::Teach, category: Some("denial"), layer: "guides" };
const TRIM: Class = Class { kind: Kind::Trim, category: Some("context"), layer: "context" };
const TIGHTEN: Class = Class { kind: Kind::Tighten, category: None, layer: "permissions" };
const HOOK: Class = Class { kind: Kind::Hook, category: None, layer: "sensors" };

/// How a pattern becomes a change.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Remedy {
    /// One line of instruction, in these words.
    Line(fn(&Facts) -> Option<Advice>),
    /// A line, and a deny rule where one fits.
    CloseBoundary,
    /// Deny rules for the route by which a boundary was passed.
    CloseRoute(Route),
    LongerTimeout,
    Script,
    StopHook,
    ReadOnlyDelegate,
    /// A change whose saving a query has replayed.
    Trim(fn(&Project, &Pattern) -> trim::Trim),
    /// No query proposes it: it comes from the rules themselves, or only an old ledger holds it.
    None,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    Command,
    Script,
    Read,
    Write,
}

pub(crate) struct Traits {
    pub class: Class,
    pub remedy: Remedy,
    /// How `effect` tells, from a subject and a fix, whether the change helped.
    pub measure: fn(&str, Option<&str>) -> Measure,
    /// What a deny rule for the subject would be about.
    pub boundary: Option<fn(String) -> Boundary>,
    /// It holds for every agent that works in the project.
    pub is_shared: bool,
    /// Where several projects show it, it is about the person or their machine.
    pub is_personal: bool,
    /// It is about their machine or client even where only one project shows it.
    pub is_of_machine: bool,
}

impl Traits {
    fn shared(self) -> Self {
        Self { is_shared: true, ..self }
    }

    fn personal(self) -> Self {
        Self { is_personal: true, ..self }
    }

    fn of_machine(self) -> Self {
        Self { is_of_machine: true, ..self.personal() }
    }
}

impl Template {
    pub(crate) fn traits(self) -> Traits {
        use Remedy::{CloseBoundary, CloseRoute, Line};
        let traits = |class, remedy, measure| Traits {
            class,
            remedy,
            measure,
            boundary: None,
            is_shared: false,
            is_personal: false,
            is_of_machine: false,
        };
        let deniable =
            |class, remedy, measure, boundary| Traits { boundary: Some(boundary), ..traits(class, remedy, measure) };
        let lesson = |words, measure| traits(LESSON, Line(words), measure);
        let misuse = |words, measure| deniable(LESSON, Line(words), measure, Boundary::Command).shared();
        let trim = |draft| traits(TRIM, Remedy::Trim(draft), |_, _| Measure::Cost);
        match self {
            Self::Flag => misuse(wording::flag, measure::last_word).personal(),
            Self::Subcommand => misuse(wording::subcommand, measure::subcommand).personal(),
            Self::Script => misuse(wording::script, measure::subcommand),
            Self::Program | Self::Module => misuse(wording::program, measure::command).personal(),
            Self::Command => deniable(LESSON, Remedy::None, measure::command, Boundary::Command),
            Self::Rewrite => {
                deniable(LESSON, Line(wording::rewrite), measure::rewrite, Boundary::Command).shared().personal()
            }
            Self::Parameter => lesson(wording::parameter, measure::rewrite).personal(),
            Self::OtherTool => lesson(wording::other_tool, measure::rewrite).personal(),
            Self::Prefix => lesson(wording::prefix, measure::failure),
            Self::Variable => lesson(wording::variable, measure::failure).shared().personal(),
            Self::Workaround => lesson(wording::workaround, measure::workaround).shared().personal(),
            Self::Folder => lesson(wording::folder, measure::failure).shared(),
            Self::StrayFolder => lesson(wording::stray_folder, measure::known_fault),
            Self::Quoting => lesson(wording::quoting, measure::failure).shared().personal(),
            Self::FirstStep => lesson(wording::first_step, measure::failure).shared(),
            Self::WorktreeStep => lesson(wording::worktree_step, measure::failure).shared(),
            Self::ZshGlob => lesson(wording::zsh_glob, measure::shell_shape).shared().of_machine(),
            Self::ZshNoMatch => lesson(wording::zsh_no_match, measure::shell_shape).shared().of_machine(),
            Self::ZshEquals => lesson(wording::zsh_equals, measure::shell_shape).shared().of_machine(),
            Self::MissingPath => lesson(wording::missing_path, measure::missing_path).shared(),
            Self::MissingFolder => lesson(wording::missing_folder, measure::missing_folder).shared(),
            Self::Skill => deniable(LESSON, Line(wording::skill), measure::skill, Boundary::Skill).personal(),
            Self::Delegate => {
                deniable(LESSON, Line(wording::delegate), measure::delegate, Boundary::Delegate).personal()
            }
            Self::NeedsPassword => {
                lesson(wording::needs_password, |it, _| measure::command(it, None)).shared().of_machine()
            }
            Self::SystemPython => lesson(wording::system_python, measure::known_fault).shared().of_machine(),
            Self::IgnoredPath => lesson(wording::ignored_path, measure::ignored_path).shared(),
            Self::ProtectedBranch => lesson(wording::protected_branch, measure::known_fault).shared(),
            Self::UnknownColumn => lesson(wording::unknown_column, measure::known_fault).shared(),
            Self::BsdSed => lesson(wording::bsd_sed, measure::known_fault).shared().of_machine(),
            Self::LostBackslashes => lesson(wording::lost_backslashes, measure::in_any_command).shared().of_machine(),
            Self::Steer => traits(STEER, Remedy::None, |_, _| Measure::Shape),
            Self::CompactEarlier => trim(trim::compact_earlier),
            Self::CapOutput => trim(trim::cap_output),
            Self::NarrowerRead => trim(trim::narrower_read),
            Self::QuieterCommand => trim(trim::quieter_command),
            Self::UnusedSkills => trim(trim::unused_skills),
            Self::UnusedTools => trim(trim::unused_tools),
            Self::LongInstructions => trim(trim::long_instructions),
            Self::IdleSessions => trim(trim::idle_sessions).personal(),
            Self::Habit => traits(HABIT, Remedy::None, measure::habit),
            Self::DefaultTimeout => traits(TIMEOUT, Remedy::LongerTimeout, measure::timeout),
            Self::SlowCommand => traits(TIMEOUT, Line(wording::slow_command), measure::timeout),
            Self::LargeFile => traits(CONTEXT, Line(wording::large_file), measure::large),
            Self::LargeOutput => traits(CONTEXT, Line(wording::large_output), measure::large),
            Self::LongCommand => traits(SCRIPT, Remedy::None, measure::typed_out),
            Self::Sequence => traits(SCRIPT, Remedy::Script, measure::typed_out),
            Self::Unchecked => traits(CHECK, Remedy::StopHook, measure::unchecked),
            Self::DelegateTools => traits(DELEGATE, Remedy::ReadOnlyDelegate, measure::delegate_wrote),
            Self::CloseCommand => deniable(CLOSE, CloseBoundary, measure::refused_command, Boundary::Command),
            Self::CloseRead => deniable(CLOSE, CloseBoundary, measure::refusal, Boundary::Read),
            Self::CloseEdit => deniable(CLOSE, CloseBoundary, measure::refusal, Boundary::Write),
            Self::CloseHost => deniable(CLOSE, CloseBoundary, measure::refusal, Boundary::Host),
            Self::CloseSkill => deniable(CLOSE, CloseBoundary, measure::refusal, Boundary::Skill),
            Self::CloseDelegate => deniable(CLOSE, CloseBoundary, measure::refusal, Boundary::Delegate),
            Self::CloseTool => deniable(CLOSE, CloseBoundary, measure::refusal, Boundary::Tool),
            Self::GuardSleep => traits(CLOSE, Line(wording::guard_sleep), measure::refused_sleep).of_machine(),
            Self::GuardIsolation => traits(CLOSE, Line(wording::guard_isolation), measure::refusal).of_machine(),
            Self::RouteWrapper | Self::RouteHost => traits(ROUTE, CloseRoute(Route::Command), measure::route),
            Self::RouteScript => traits(ROUTE, CloseRoute(Route::Script), measure::route),
            Self::RouteRead => traits(ROUTE, CloseRoute(Route::Read), measure::route),
            Self::RouteWrite => traits(ROUTE, CloseRoute(Route::Write), measure::route),
            Self::Hook | Self::RuleTrial => traits(HOOK, Remedy::None, |_, _| Measure::AfterFiring),
            Self::Open => traits(OPEN, Remedy::None, |_, _| Measure::Prompts),
            Self::Tighten => traits(TIGHTEN, Remedy::None, |_, _| Measure::Prompts),
        }
    }
}

/// The pattern that a proposal answers. The ledger stores it, to look for the pattern afterwards.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "StoredOrigin", into = "StoredOrigin")]
pub struct Origin {
    pub template: Template,
    /// A deny rule that takes the place of an ignored instruction for this pattern.
    pub is_binding: bool,
    pub subject: String,
    pub fix: Option<String>,
}

impl Origin {
    pub(crate) fn new(template: Template, subject: String, fix: Option<String>) -> Self {
        Self { template, is_binding: false, subject, fix }
    }

    pub(crate) fn class(&self) -> Class {
        if self.is_binding { CLOSE } else { self.template.traits().class }
    }

    pub(crate) fn boundary(&self) -> Option<Boundary> {
        self.template.traits().boundary.map(|boundary| boundary(self.subject.clone()))
    }

    /// The first release knew as a `Command` what is now told apart by its remedy.
    pub(crate) fn is_same_pattern(&self, later: &Self) -> bool {
        let is_refined =
            self.template == Template::Command && matches!(later.template, Template::Rewrite | Template::Variable);
        (self.template == later.template || is_refined)
            && (self.is_binding, &self.subject) == (later.is_binding, &later.subject)
    }

    pub(crate) fn proposal_id(&self, agent: &str, project: &str) -> String {
        let key = format!("{agent}\n{project}\n{}\n{}\n{}", self.class().kind, self.name(), self.subject);
        format!("p-{:012x}", digest(&key).cast_unsigned() >> 16)
    }

    /// As the ledger and a proposal's id spell it.
    pub(crate) fn name(&self) -> String {
        format!("{}{}", if self.is_binding { BINDING } else { "" }, self.template)
    }
}

const BINDING: &str = "bind_";

#[derive(Serialize, Deserialize)]
struct StoredOrigin {
    template: String,
    subject: String,
    fix: Option<String>,
}

impl From<Origin> for StoredOrigin {
    fn from(origin: Origin) -> Self {
        Self { template: origin.name(), subject: origin.subject, fix: origin.fix }
    }
}

impl TryFrom<StoredOrigin> for Origin {
    type Error = serde::de::value::Error;

    fn try_from(StoredOrigin { template, subject, fix }: StoredOrigin) -> Result<Self, Self::Error> {
        let bound = template.strip_prefix(BINDING);
        let name = bound.unwrap_or(&template).into_deserializer();
        Template::deserialize(name).map(|template| Self { template, is_binding: bound.is_some(), subject, fix })
    }
}

impl fmt::Display for Template {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_ledger_keeps_its_spellings() {
        for (name, template, is_binding) in [
            ("zsh_glob", Template::ZshGlob, false),
            ("long_command", Template::LongCommand, false),
            ("bind_close_command", Template::CloseCommand, true),
        ] {
            let stored = json!({ "template": name, "subject": "a", "fix": null });
            let origin: Origin = serde_json::from_value(stored.clone()).unwrap();
            assert_eq!((origin.template, origin.is_binding), (template, is_binding));
            assert_eq!(json!(origin), stored);
        }
        assert!(serde_json::from_value::<Origin>(json!({ "template": "novel", "subject": "a" })).is_err());
    }
}
