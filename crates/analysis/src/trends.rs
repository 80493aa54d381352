//! What changed between weeks, models, client versions or tags.

use std::fmt;
use std::str::FromStr;

use anyhow::Result;
use failstream_study::trend::{self, Trends};

use crate::analysis::Analysis;

/// A `dimension` of the `trend_groups` view.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dimension(String);

impl FromStr for Dimension {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name = text.split(':').map(str::trim).collect::<Vec<_>>().join(":").to_lowercase();
        let is_known =
            matches!(&*name, "week" | "model" | "client") || name.strip_prefix("tag:").is_some_and(|it| !it.is_empty());
        is_known.then_some(Self(name)).ok_or("it must be week, model, client or tag:KEY")
    }
}

impl fmt::Display for Dimension {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Analysis {
    pub fn trends(&self, Dimension(name): &Dimension) -> Result<Trends> {
        let counts = self.engine.rows(&self.query("trend_counts")?, &[name])?;
        Ok(trend::find(&counts, matches!(name.as_str(), "week" | "client")))
    }
}
