//! Reading JSON values whose types vary between programs and versions.

use failstream_model::{Details, Micros};
use serde_json::Value;

use crate::time;

pub trait Fields {
    /// An empty string counts as absent.
    fn text(&self) -> Option<&str>;
    /// A string, number or flag, as text.
    fn scalar(&self) -> Option<String>;
    fn number(&self) -> Option<f64>;
    /// A count that is negative, or large enough to overflow a sum, is unknown.
    fn count(&self) -> Option<i64>;
    fn exit_code(&self) -> Option<i32>;
    fn flag(&self) -> Option<bool>;
    fn time(&self) -> Option<Micros>;
    fn list(&self) -> &[Value];
    /// The words of a message: a string, or the text of its parts.
    fn words(&self) -> String;
    /// The value that a string holds as JSON, or else the value itself.
    fn unquoted(&self) -> Value;
    /// The first of these fields that is there.
    fn first(&self, names: &[&str]) -> &Value;
}

impl Fields for Value {
    fn text(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    fn scalar(&self) -> Option<String> {
        match self {
            Self::Bool(_) | Self::Number(_) => Some(self.to_string()),
            _ => self.text().map(str::to_owned),
        }
    }

    fn number(&self) -> Option<f64> {
        self.as_f64().or_else(|| self.text()?.trim().parse().ok()).filter(|number: &f64| number.is_finite())
    }

    fn count(&self) -> Option<i64> {
        self.number().filter(|number| (0.0..=f64::from(u32::MAX)).contains(number)).map(|number| number as i64)
    }

    fn exit_code(&self) -> Option<i32> {
        // Windows reports its codes without a sign.
        self.number().map(|number| number as i64 as i32)
    }

    fn flag(&self) -> Option<bool> {
        match self.scalar()?.trim().to_lowercase().as_str() {
            "true" | "yes" | "1" | "1.0" => Some(true),
            "false" | "no" | "0" | "0.0" => Some(false),
            _ => None,
        }
    }

    fn time(&self) -> Option<Micros> {
        time::parse(&self.scalar()?)
    }

    fn list(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn words(&self) -> String {
        match self {
            Self::Null => String::new(),
            Self::String(text) => text.clone(),
            Self::Array(parts) => parts.iter().map(Self::words).collect::<Vec<_>>().join("\n"),
            _ if self["type"].text().is_some_and(|kind| kind.contains("image")) => {
                format!("[image {:x}]", failstream_model::digest(&self.to_string()))
            }
            _ => self["text"].as_str().map_or_else(|| self.to_string(), str::to_owned),
        }
    }

    fn unquoted(&self) -> Value {
        self.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| self.clone())
    }

    fn first(&self, names: &[&str]) -> &Value {
        names.iter().map(|&name| &self[name]).find(|value| !value.is_null()).unwrap_or(&Self::Null)
    }
}

/// The fields that are present, as text.
pub fn details<const N: usize>(fields: [(&str, &Value); N]) -> Details {
    fields.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value.scalar()?))).collect()
}

pub fn detail(name: &str, value: &str) -> Details {
    [(name.to_owned(), value.to_owned())].into()
}
