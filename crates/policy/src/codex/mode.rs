//! The approval policy and the sandbox, which together decide a command that no rule matches.

use std::str::FromStr;

/// When the person is asked.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Approval {
    /// For every command that no rule allows.
    Untrusted,
    /// When the agent asks to leave the sandbox.
    #[default]
    OnRequest,
    /// What would ask is refused.
    Never,
}

/// How a session runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Mode {
    /// The approval policy.
    pub approval: Approval,
    /// There is no sandbox of the client's.
    pub has_full_access: bool,
}

/// A name that is no approval policy.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("unknown approval policy {0:?}; expected untrusted, on-request, on-failure, granular or never")]
pub struct UnknownApproval(pub String);

impl Mode {
    /// From the names in the client's configuration and logs. What is missing or unknown is the client's default.
    pub fn named(approval: Option<&str>, sandbox: Option<&str>) -> Self {
        Self {
            approval: approval.and_then(|name| name.parse().ok()).unwrap_or_default(),
            has_full_access: matches!(sandbox, Some("danger-full-access" | "external-sandbox")),
        }
    }
}

impl FromStr for Approval {
    type Err = UnknownApproval;

    fn from_str(name: &str) -> Result<Self, UnknownApproval> {
        match name {
            "untrusted" => Ok(Self::Untrusted),
            // The client reads `on-failure` as `on-request`. A granular policy asks, or refuses, in the same cases.
            "on-request" | "on-failure" | "granular" => Ok(Self::OnRequest),
            "never" => Ok(Self::Never),
            _ => Err(UnknownApproval(name.to_owned())),
        }
    }
}
