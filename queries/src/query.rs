//! One `.sql` file: a header of `-- key: value` lines, then one SELECT.

use std::path::Path;

use crate::{Error, Layer};

pub const HARNESS_LAYERS: [&str; 5] = ["guides", "sensors", "context", "permissions", "observability"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    View,
    /// One agent's message rules.
    Agent,
    Classifier,
    Proposal,
}

#[derive(Debug, Clone)]
pub struct Query {
    pub file: String,
    pub role: Role,
    pub layer: Layer,
    /// A classifier's is `category.name`, from its header. Any other's is its file's name.
    pub id: String,
    pub version: u32,
    pub purpose: String,
    pub false_alarms: String,
    pub thresholds: Vec<Threshold>,
    /// Thresholds that no longer do anything, and that a configuration may still name.
    pub(crate) retired: Vec<String>,
    /// A view that users may rely on.
    pub is_public: bool,
    /// A view that is expanded where it is used, and not computed once and held in memory.
    pub is_inline: bool,
    /// A view whose rows are kept between commands. It has a column `session_id`.
    pub is_kept: bool,
    /// Each join holds its left side in memory, whatever the optimizer guesses of their sizes.
    pub has_fixed_joins: bool,
    /// A classifier whose findings rest on the order of the calls, so that shuffling them tests it.
    pub needs_order: bool,
    /// The part of the harness that failed: one of [`HARNESS_LAYERS`].
    pub harness_layer: Option<String>,
    /// A classifier whose findings are too often false to count in reports and gates.
    pub is_experimental: bool,
    /// A classifier whose findings are true, but seldom call for a change. Reports put them last.
    pub is_harmless: bool,
    /// A classifier from the user's folder.
    pub is_own: bool,
    pub(crate) test_paths: String,
    text: String,
}

#[derive(Debug, Clone)]
pub struct Threshold {
    pub name: String,
    pub value: f64,
    pub meaning: String,
    is_whole: bool,
}

impl Threshold {
    /// Reads `name = 3, what it means`.
    fn parse(text: &str) -> Option<Self> {
        let (name, rest) = text.split_once('=')?;
        let rest = rest.trim();
        let (value, meaning) = rest.split_once([',', ' ']).unwrap_or((rest, ""));
        let mut threshold = Self {
            name: name.trim().to_owned(),
            value: 0.0,
            meaning: meaning.trim().to_owned(),
            is_whole: !value.contains('.'),
        };
        threshold.set(value.parse().ok()?).ok()?;
        Some(threshold)
    }

    /// On failure, says what was expected.
    pub(crate) fn set(&mut self, value: f64) -> Result<(), &'static str> {
        if !(0.0..1e15).contains(&value) {
            return Err("a number from 0 up");
        }
        if self.is_whole && value.fract() != 0.0 {
            return Err("a whole number");
        }
        self.value = value;
        Ok(())
    }

    /// Two thirds of the value, and one and a half times it.
    pub fn neighbours(&self) -> [f64; 2] {
        let [lower, higher] = [self.value * 2.0 / 3.0, self.value * 1.5];
        if self.is_whole { [lower.floor(), higher.ceil()] } else { [lower, higher].map(|it| (it * 1e4).round() / 1e4) }
    }

    pub fn literal(&self) -> String {
        if self.is_whole { self.value.to_string() } else { format!("{:?}", self.value) }
    }
}

impl Query {
    pub(crate) fn parse(file: &str, role: Role, layer: Layer, text: &str) -> Result<Self, Error> {
        let invalid = |problem: String| Error::Invalid { file: file.to_owned(), problem };
        let text = text.trim_start_matches('\u{feff}');
        let header = header(text);
        let all =
            |key: &'static str| header.iter().filter(move |(name, _)| name == key).map(|(_, value)| value.as_str());
        let required = |key: &'static str| {
            all(key).next().ok_or_else(|| invalid(format!("the header needs a line `-- {key}: …`")))
        };
        let (id, version) = if role == Role::Classifier {
            let version = required("version")?.parse();
            (required("id")?.to_owned(), version.map_err(|_| invalid("the version must be a whole number".into()))?)
        } else {
            (Path::new(file).file_stem().unwrap_or_default().to_string_lossy().into_owned(), 1)
        };
        let is_name =
            |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        if role == Role::Classifier
            && !id.split_once('.').is_some_and(|(category, name)| is_name(category) && is_name(name))
        {
            return Err(invalid(format!("the id `{id}` must be `category.name`, in letters, digits, `_` and `-`")));
        }
        let threshold =
            |line| Threshold::parse(line).ok_or_else(|| invalid(format!("`{line}` is not `name = number, meaning`")));
        let harness_layer = all("layer").next().map(str::to_lowercase);
        if harness_layer.as_ref().is_some_and(|layer| !HARNESS_LAYERS.contains(&layer.as_str())) {
            return Err(invalid(format!("the layer must be one of {}", HARNESS_LAYERS.join(", "))));
        }
        let query = Self {
            file: file.to_owned(),
            role,
            layer,
            id,
            version,
            purpose: required("purpose")?.to_owned(),
            false_alarms: all("false alarms").next().unwrap_or_default().to_owned(),
            thresholds: all("threshold").map(threshold).collect::<Result<_, _>>()?,
            retired: all("retired").flat_map(|names| names.split(',')).map(|name| name.trim().to_owned()).collect(),
            is_public: all("view").any(|traits| traits.contains("public")),
            is_inline: all("view").any(|traits| traits.contains("inline")),
            is_kept: all("view").any(|traits| traits.contains("kept")),
            has_fixed_joins: all("view").any(|traits| traits.contains("fixed joins")),
            needs_order: all("order").any(|value| value.eq_ignore_ascii_case("matters")),
            harness_layer,
            is_experimental: all("status").any(|value| value.to_lowercase().starts_with("experimental")),
            is_harmless: all("status").any(|value| value.to_lowercase().starts_with("harmless")),
            is_own: false,
            test_paths: String::new(),
            text: text.to_owned(),
        };
        Ok(query)
    }

    pub fn category(&self) -> &str {
        self.id.split('.').next().unwrap_or_default()
    }

    /// The SQL, with each `${threshold}` replaced by its value.
    pub fn sql(&self) -> String {
        self.thresholds.iter().fold(self.text.replace("${test_paths}", &self.test_paths), |sql, threshold| {
            sql.replace(&format!("${{{}}}", threshold.name), &threshold.literal())
        })
    }
}

const KEYS: [&str; 10] =
    ["id", "version", "purpose", "threshold", "retired", "false alarms", "view", "order", "layer", "status"];

/// The opening comment's entries. An indented line continues the one above.
fn header(text: &str) -> Vec<(String, String)> {
    let mut entries: Vec<(String, String)> = Vec::new();
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    for comment in lines.map_while(|line| line.strip_prefix("--")) {
        let entry = comment.split_once(':').map(|(key, value)| (key.trim().to_lowercase(), value));
        match (entry, entries.last_mut()) {
            (Some((key, value)), _) if KEYS.contains(&key.as_str()) => {
                entries.push((key, value.trim().to_owned()));
            }
            (_, Some((_, value))) if comment.starts_with("  ") => {
                value.push(' ');
                value.push_str(comment.trim());
            }
            _ => {}
        }
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "-- id: mine.slow\n-- version: 2\n-- purpose: Slow\n--   calls.\n";

    #[test]
    fn a_header_saved_on_windows_gives_thresholds_to_the_sql() {
        let text =
            format!("\u{feff}\n{HEADER}-- Threshold: n = 3, calls\n-- threshold: z = 2.0\nSELECT ${{n}}, ${{z}}");
        let query = Query::parse("a.sql", Role::Classifier, Layer::Projects, &text.replace('\n', "\r\n")).unwrap();
        assert_eq!((query.category(), query.version, &*query.purpose), ("mine", 2, "Slow calls."));
        assert!(query.sql().ends_with("SELECT 3, 2.0"));
    }

    #[test]
    fn a_faulty_header_is_refused_by_name() {
        for (text, problem) in [
            (HEADER.replace("-- version: 2\n", ""), "needs a line `-- version"),
            (HEADER.replace("mine.slow", "it's.mine"), "must be `category.name`"),
            (format!("{HEADER}-- threshold: n = many"), "is not `name = number"),
        ] {
            let error = Query::parse("a.sql", Role::Classifier, Layer::Projects, &text).unwrap_err().to_string();
            assert!(error.starts_with("a.sql: ") && error.contains(problem), "{error}");
        }
    }
}
