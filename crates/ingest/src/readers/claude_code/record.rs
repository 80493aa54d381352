//! The fields that are read from a record. A transcript spells them in camel case and
//! `stream-json` in snake case.

use std::collections::BTreeMap;

use failstream_model::Request;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::lenient::Lenient;

/// Record types that hold nothing of ours, and are not worth counting as unknown.
const METADATA_TYPES: &[&str] = &[
    "agent-name",
    "agent-setting",
    "ai-title",
    "api-request",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "atis-latch",
    "bridge-session",
    "call-started",
    "continued-in",
    "control_request",
    "control_response",
    "cost-state",
    "custom-title",
    "declined-call",
    "file-history-delta",
    "file-history-snapshot",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "queue-operation",
    "rate_limit_event",
    "relocated",
    "stream_event",
    "summary",
    "tools-used",
    "worktree-state",
];

/// A list whose items should be objects.
pub type Objects<'a, T> = Lenient<'a, IgnoredAny, Lenient<'a, T>>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: Lenient<'a>,
    pub subtype: Lenient<'a>,
    pub uuid: Lenient<'a>,
    pub parent_uuid: Lenient<'a>,
    pub timestamp: Lenient<'a>,
    pub session_id: Lenient<'a>,
    /// Newer transcripts have this too, where it may name an earlier session.
    #[serde(rename = "session_id")]
    pub stream_session_id: Lenient<'a>,
    pub forked_from: Lenient<'a, Fork<'a>>,
    pub cwd: Lenient<'a>,
    pub git_branch: Lenient<'a>,
    #[serde(alias = "claude_code_version")]
    pub version: Lenient<'a>,
    pub entrypoint: Lenient<'a>,
    pub permission_mode: Lenient<'a>,

    pub is_sidechain: Lenient<'a>,
    pub agent_id: Lenient<'a>,
    #[serde(rename = "parentToolUseID", alias = "parent_tool_use_id")]
    pub parent_call_id: Lenient<'a>,
    pub data: Lenient<'a, Progress<'a>>,

    pub message: Lenient<'a, Message<'a>>,
    pub request_id: Lenient<'a>,
    #[serde(alias = "isSynthetic")]
    pub is_meta: Lenient<'a>,
    pub is_compact_summary: Lenient<'a>,
    pub prompt_source: Lenient<'a>,

    #[serde(alias = "tool_use_result")]
    pub tool_use_result: Lenient<'a, ResultFields<'a>>,
    pub tool_denial_kind: Lenient<'a>,
    pub tool_denial_by_person: Lenient<'a>,
    pub tool_call_ended: Lenient<'a>,
    pub permission_decision: Lenient<'a, Decision<'a>>,
    pub sandboxed: Lenient<'a>,
    #[serde(rename = "tool_result_meta")]
    pub result_meta: Objects<'a, ResultMeta<'a>>,

    #[serde(alias = "compact_metadata", alias = "microcompactMetadata")]
    pub compact_metadata: Lenient<'a, Compaction<'a>>,
    pub attachment: Lenient<'a, Attachment<'a>>,
    pub duration_ms: Lenient<'a>,

    #[serde(alias = "is_api_error_message")]
    pub is_api_error_message: Lenient<'a>,
    pub error: Lenient<'a, HttpError<'a>>,
    #[serde(alias = "api_error")]
    pub api_error: Lenient<'a>,
    #[serde(alias = "api_error_status", alias = "error_status")]
    pub api_error_status: Lenient<'a>,
    #[serde(alias = "attempt")]
    pub retry_attempt: Lenient<'a>,

    #[serde(rename = "is_error")]
    pub is_error: Lenient<'a>,
    #[serde(rename = "terminal_reason")]
    pub terminal_reason: Lenient<'a>,
    pub model_usage: Lenient<'a, BTreeMap<String, Lenient<'a, ModelUsage<'a>>>>,
    #[serde(rename = "tool_use_id")]
    pub task_call_id: Lenient<'a>,
    pub status: Lenient<'a>,
    #[serde(rename = "totalCostUSD", alias = "total_cost_usd")]
    pub total_cost: Option<&'a RawValue>,

    leaf_uuid: Lenient<'a>,
    message_id: Lenient<'a>,
}

impl Record<'_> {
    pub fn kind(&self) -> &str {
        self.kind.text().unwrap_or_default()
    }

    pub fn session(&self) -> Option<&str> {
        self.session_id.text().or(self.stream_session_id.text())
    }

    pub fn is_metadata(&self) -> bool {
        METADATA_TYPES.contains(&self.kind())
    }

    /// Tells a record from an object nested in one, and from other agents' look-alikes.
    pub fn is_claude_code(&self) -> bool {
        let has_session = self.session().is_some();
        match self.kind() {
            "user" | "assistant" => {
                let content = self.message.object().map(|message| &message.content);
                has_session && content.is_some_and(|content| !matches!(content, Lenient::Null))
            }
            "system" | "result" => has_session && self.subtype.text().is_some(),
            "progress" | "attachment" => has_session,
            _ => {
                let names_a_record = self.leaf_uuid.text().or(self.message_id.text()).is_some();
                self.is_metadata() && (has_session || names_a_record)
            }
        }
    }
}

/// Declares the structs of nested objects, whose fields are all optional and borrowed.
macro_rules! objects {
    ($($(#[$doc:meta])* $name:ident($case:literal) { $($(#[$attribute:meta])* $field:ident $(: $type:ty)?,)* })*) => {$(
        $(#[$doc])*
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = $case, bound(deserialize = "'de: 'a"))]
        pub struct $name<'a> {
            $($(#[$attribute])* pub $field: objects!(@type 'a $(, $type)?),)*
        }
    )*};
    (@type $life:lifetime) => { Lenient<$life> };
    (@type $life:lifetime, $type:ty) => { $type };
}

objects! {
    Fork("camelCase") { session_id, }

    /// An `agent_progress` record echoes one record of a delegate in `message`.
    Progress("camelCase") {
        #[serde(rename = "type")]
        kind,
        agent_id,
        message: Lenient<'a, Record<'a>>,
    }

    Message("snake_case") {
        id,
        model,
        stop_reason,
        content: Objects<'a, Block<'a>>,
        usage: Lenient<'a, Usage<'a>>,
    }

    Usage("snake_case") {
        input_tokens,
        cache_read_input_tokens,
        cache_creation_input_tokens,
        output_tokens,
        cache_creation: Lenient<'a, CacheCreation<'a>>,
        speed,
        model,
        // The passes of one request, which are usages with a `type`.
        iterations: Objects<'a, Usage<'a>>,
        #[serde(rename = "type")]
        kind,
    }

    CacheCreation("snake_case") { ephemeral_1h_input_tokens, }

    Block("snake_case") {
        #[serde(rename = "type")]
        kind,
        text,
        id,
        name,
        input: Option<&'a RawValue>,
        tool_use_id,
        is_error,
        content: Objects<'a, Part<'a>>,
    }

    /// A piece of a tool's output: text, or an image or document in `source`.
    Part("snake_case") {
        text,
        source: Option<&'a RawValue>,
    }

    ResultFields("camelCase") {
        agent_id,
        agent_type,
        background_task_id,
        backgrounded_by_user,
        interrupted,
        persisted_output_size,
        return_code_interpretation,
        #[serde(rename = "retrieval_status")]
        retrieval_status,
        status,
        timed_out_after_ms,
        user_modified,
    }

    Decision("camelCase") {
        decision,
        source,
        #[serde(alias = "reason_type")]
        reason_type,
        #[serde(alias = "reason_code")]
        reason_code,
        #[serde(alias = "rule_source")]
        rule_source,
    }

    ResultMeta("snake_case") {
        id,
        non_execution_kind,
        refused_by,
        call_ended,
        permission_decision: Lenient<'a, Decision<'a>>,
    }

    Compaction("camelCase") {
        trigger,
        #[serde(alias = "pre_tokens")]
        pre_tokens,
        #[serde(alias = "post_tokens")]
        post_tokens,
        #[serde(alias = "duration_ms")]
        duration_ms,
    }

    Attachment("camelCase") {
        #[serde(rename = "type")]
        kind,
        hook_event,
        #[serde(rename = "toolUseID")]
        call_id,
        prompt,
        content,
    }

    HttpError("camelCase") { status, }

    ModelUsage("camelCase") { context_window, }
}

impl Usage<'_> {
    pub fn context_tokens(&self) -> Option<i64> {
        let cached = [&self.cache_read_input_tokens, &self.cache_creation_input_tokens].map(Lenient::count);
        Some(self.input_tokens.count()? + cached.into_iter().flatten().sum::<i64>())
    }

    /// The outer split of a request of several passes covers only the first.
    fn hour_tokens(&self) -> Option<i64> {
        let own = |usage: &Self| usage.cache_creation.object()?.ephemeral_1h_input_tokens.count();
        self.passes("message").filter_map(own).reduce(i64::saturating_add).max(own(self))
    }

    pub fn passes(&self, kind: &str) -> impl DoubleEndedIterator<Item = &Self> {
        self.iterations.list().iter().filter_map(Lenient::object).filter(move |pass| pass.kind.text() == Some(kind))
    }

    pub fn request(&self) -> Request {
        Request {
            input_tokens: self.input_tokens.count(),
            cache_read_tokens: self.cache_read_input_tokens.count(),
            cache_write_tokens: self.cache_creation_input_tokens.count(),
            cache_write_1h_tokens: self.hour_tokens(),
            output_tokens: self.output_tokens.count(),
            tier: self.speed.text().filter(|speed| *speed != "standard").map(str::to_owned),
            ..Request::default()
        }
    }

    /// The context of the model's last pass, if the counts add up several, as around a call of the advisor.
    pub fn last_pass_tokens(&self) -> Option<i64> {
        let last = self.passes("message").next_back()?.context_tokens();
        last.filter(|&tokens| tokens > 0 && last != self.context_tokens())
    }
}

impl<'a> Message<'a> {
    pub fn blocks(&self) -> impl Iterator<Item = &Block<'a>> {
        self.content.list().iter().filter_map(Lenient::object)
    }

    /// The message's text, or each of its text blocks.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.content.text().into_iter().chain(self.blocks().filter_map(|block| block.text.text()))
    }
}
