//! JSON with comments and trailing commas, which Gemini CLI and OpenCode keep their settings in.

use jsonc_parser::{ParseOptions, parse_to_serde_value};
use serde_json::Value;

pub(crate) const OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// An empty text is `null`.
pub(crate) fn parse(text: &str) -> Result<Value, String> {
    parse_to_serde_value(text.trim_start_matches('\u{feff}'), &OPTIONS)
        .map_err(|error| format!("it is not JSON: {error}"))
}
