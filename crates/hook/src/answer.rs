//! All that the hook can say. No value of this type allows a call, or changes one.

use failstream_model::MARKER;

#[derive(Debug, Default)]
pub struct Answer {
    /// For the model.
    pub notes: Vec<String>,
    pub for_person: Vec<String>,
    pub objection: Option<Objection>,
}

#[derive(Debug)]
pub struct Objection {
    /// The person may let the call run. Otherwise it is denied.
    pub asks: bool,
    pub reason: String,
}

/// None if there is nothing to say.
pub fn marked(texts: &[String]) -> Option<String> {
    (!texts.is_empty()).then(|| format!("{MARKER} {}", texts.join(" ")))
}
