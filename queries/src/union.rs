//! The tables that gather all queries of one role and layer, so that adding a file changes no other.

use ColumnKind::{Boolean, Integer, Text};

use crate::{Layer, Role};

#[derive(Debug)]
pub struct Union {
    pub name: &'static str,
    pub role: Role,
    pub layer: Layer,
    /// What each query returns. The union puts [`HEADER_COLUMNS`] in front.
    pub columns: &'static [Column],
}

#[derive(Debug)]
pub struct Column {
    pub name: &'static str,
    pub kind: ColumnKind,
    /// One that is not may be left out, and is then null.
    pub is_required: bool,
}

#[derive(Debug, Clone, Copy)]
pub enum ColumnKind {
    Text,
    Integer,
    Boolean,
}

const fn required(name: &'static str, kind: ColumnKind) -> Column {
    Column { name, kind, is_required: true }
}

const fn optional(name: &'static str, kind: ColumnKind) -> Column {
    Column { name, kind, is_required: false }
}

/// What a query's header says of it.
pub const HEADER_COLUMNS: [Column; 4] = [
    required("query_id", Text),
    required("query_version", Integer),
    optional("query_layer", Text),
    required("is_experimental", Boolean),
];

/// One row per call of a finding, or one for a finding that has no calls.
const CLASSIFIED: &[Column] = &[
    required("finding_key", Text),
    required("summary", Text),
    optional("call_id", Text),
    optional("is_waste", Boolean),
    optional("event_id", Text),
    optional("cost_steps", Integer),
    optional("cost_seconds", Integer),
    optional("cost_tokens", Integer),
];

pub const UNIONS: &[Union] = &[
    Union {
        name: "verdicts",
        role: Role::Agent,
        layer: Layer::Calls,
        // A verdict is `outcome/cause/subcause`. A null one leaves the call to the `outcomes` view.
        columns: &[
            required("call_id", Text),
            required("verdict", Text),
            optional("person_said", Text),
            optional("prompt", Text),
            optional("hides_denials", Boolean),
            optional("hides_timeouts", Boolean),
        ],
    },
    Union { name: "session_classified", role: Role::Classifier, layer: Layer::Sessions, columns: CLASSIFIED },
    Union { name: "project_classified", role: Role::Classifier, layer: Layer::Projects, columns: CLASSIFIED },
    Union {
        name: "proposal_calls",
        role: Role::Proposal,
        layer: Layer::Proposals,
        // One row per call of the evidence. Rows with one template and subject make one proposal.
        columns: &[
            required("template", Text),
            required("subject", Text),
            required("call_id", Text),
            optional("detail", Text),
            optional("fix", Text),
            optional("amount", Integer),
            optional("fix_sessions", Integer),
            optional("exceptions", Integer),
            optional("min_sessions", Integer),
            optional("quiet_sessions", Integer),
            optional("low_nanos", Integer),
            optional("usual_nanos", Integer),
            optional("high_nanos", Integer),
        ],
    },
];
