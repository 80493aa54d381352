//! The tables that gather all queries of one role, so that adding a file changes no other.

use crate::Role;

#[derive(Debug)]
pub struct Union {
    pub name: &'static str,
    pub role: Role,
    /// What each query returns. The union adds `query_id`, `query_version`, `query_layer` and `is_experimental`.
    pub columns: &'static [Column],
}

#[derive(Debug)]
pub struct Column {
    pub name: &'static str,
    pub sql_type: &'static str,
    /// One that is not may be left out, and is then null.
    pub is_required: bool,
}

const fn required(name: &'static str, sql_type: &'static str) -> Column {
    Column { name, sql_type, is_required: true }
}

const fn optional(name: &'static str, sql_type: &'static str) -> Column {
    Column { name, sql_type, is_required: false }
}

pub const UNIONS: &[Union] = &[
    Union {
        name: "verdicts",
        role: Role::Agent,
        // A verdict is `outcome/cause/subcause`. A null one leaves the call to the `outcomes` view.
        columns: &[
            required("call_id", "VARCHAR"),
            required("verdict", "VARCHAR"),
            optional("person_said", "VARCHAR"),
            optional("prompt", "VARCHAR"),
            optional("hides_denials", "BOOLEAN"),
            optional("hides_timeouts", "BOOLEAN"),
        ],
    },
    Union {
        name: "classified",
        role: Role::Classifier,
        // One row per call of a finding, or one for a finding that has no calls.
        columns: &[
            required("finding_key", "VARCHAR"),
            required("summary", "VARCHAR"),
            optional("call_id", "VARCHAR"),
            optional("is_waste", "BOOLEAN"),
            optional("event_id", "VARCHAR"),
            optional("cost_steps", "BIGINT"),
            optional("cost_seconds", "BIGINT"),
            optional("cost_tokens", "BIGINT"),
        ],
    },
    Union {
        name: "proposal_calls",
        role: Role::Proposal,
        // One row per call of the evidence. Rows with one template and subject make one proposal.
        columns: &[
            required("template", "VARCHAR"),
            required("subject", "VARCHAR"),
            required("call_id", "VARCHAR"),
            optional("detail", "VARCHAR"),
            optional("fix", "VARCHAR"),
            optional("amount", "BIGINT"),
        ],
    },
];
