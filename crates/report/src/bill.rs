//! What the requests cost, and why.

use serde::{Deserialize, Serialize};

use crate::detail::Page;
use crate::text::{counted, dollars, grouped, one_line};

const BAR_WIDTH: f64 = 24.0;
const NAMED_MODELS: usize = 5;

/// One row of `bill`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Line {
    pub key: Option<String>,
    pub requests: u64,
    pub input_tokens: Option<i64>,
    pub cache_read_tokens: Option<i64>,
    pub cache_write_tokens: Option<i64>,
    pub output_tokens: Option<i64>,
    /// Of the requests that have a price.
    pub usd: Option<f64>,
    pub unpriced_requests: u64,
}

#[derive(Debug, Serialize)]
pub struct Cause {
    pub key: String,
    pub usd: f64,
    pub is_estimate: bool,
    /// The largest: tools, or reasons for a cache miss.
    pub parts: Vec<Part>,
    /// The files and commands whose output cost most.
    pub worst: Vec<Part>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Part {
    pub key: String,
    pub usd: f64,
}

#[derive(Debug, Serialize)]
pub struct Spend {
    pub usd: Option<f64>,
    pub requests: u64,
    pub unpriced_requests: u64,
    /// None stands for requests whose model is not logged.
    pub unpriced_models: Vec<Option<String>>,
    pub prices_date: String,
    pub client_total: Option<OwnTotal>,
    pub causes: Vec<Cause>,
}

/// Of the sessions whose client logged a total of its own.
#[derive(Debug, Serialize, Deserialize)]
pub struct OwnTotal {
    pub sessions: u64,
    pub client_usd: f64,
    pub usd: f64,
}

pub(crate) const METHOD: &str =
    "The split is an estimate: each request's input is shared out among all that its context held.";

impl Cause {
    pub(crate) fn meaning(&self) -> &str {
        match self.key.as_str() {
            "preamble" => "the preamble, sent with every request",
            "tool_output" => "tool output, carried along",
            "conversation" => "the conversation, carried along",
            "cache_miss" => "cache misses",
            "failures" => "requests after a failed call",
            "compaction" => "summaries after compaction",
            "output" => "the model's output",
            other => other,
        }
    }
}

impl Spend {
    pub(crate) fn headline(&self) -> String {
        let priced = counted(self.requests - self.unpriced_requests, "request");
        match self.usd {
            Some(usd) => format!("At least {} for {priced}, at the list prices of {}", dollars(usd), self.prices_date),
            None => format!("None of the {} has a price", counted(self.requests, "request")),
        }
    }

    pub(crate) fn share(&self, usd: f64) -> f64 {
        self.usd.filter(|&all| all > 0.0).map_or(0.0, |all| usd / all)
    }

    /// One line for each cause.
    pub(crate) fn chart(&self) -> Vec<String> {
        let longest = self.causes.first().map_or(1.0, |it| it.usd);
        let line = |it: &Cause| {
            let bar = "█".repeat((it.usd / longest * BAR_WIDTH).round() as usize);
            format!("{:<38} {:>9} {:>3.0}% {bar}", it.meaning(), dollars(it.usd), 100.0 * self.share(it.usd))
                .trim_end()
                .to_owned()
        };
        self.causes.iter().map(line).collect()
    }

    pub(crate) fn unpriced(&self) -> Option<String> {
        let name = |model: &Option<String>| match model {
            Some(model) => format!("`{}`", one_line(&model.replace('`', "'"), 60)),
            None => "a model that the log does not name".to_owned(),
        };
        let mut names: Vec<_> = self.unpriced_models.iter().take(NAMED_MODELS).map(name).collect();
        names.extend((self.unpriced_models.len() > NAMED_MODELS).then(|| "more".to_owned()));
        (self.unpriced_requests > 0).then(|| {
            let requests = counted(self.unpriced_requests, "request");
            format!(
                "No price is known for {requests}, of {}. You can add one under `[prices]` in failstream.toml.",
                names.join(", ")
            )
        })
    }

    /// Whole sentences on how far the total can be trusted.
    pub(crate) fn caveats(&self) -> Vec<String> {
        let floor = "A subscriber pays in usage limits, and not in these dollars. A log leaves out some requests and some output, \
                     so the total is a floor.";
        let own = self.client_total.as_ref().map(|it| {
            let (sessions, theirs, ours) = (counted(it.sessions, "session"), dollars(it.client_usd), dollars(it.usd));
            let share =
                (it.client_usd > 0.0).then(|| format!(", which is {:.0}% of that", 100.0 * it.usd / it.client_usd));
            format!(
                "For {sessions}, the client's own total is {theirs}, and this one {ours}{}.",
                share.unwrap_or_default()
            )
        });
        [Some(floor.to_owned()), self.unpriced(), own].into_iter().flatten().collect()
    }

    /// What follows the table of `bill`.
    pub fn footer(&self) -> String {
        format!("\n{}.\n{}\n", self.headline(), self.caveats().join("\n"))
    }

    /// The text of `bill --by cause`.
    pub fn page(&self) -> String {
        let mut page = Page::new(&self.headline());
        page.section("By cause", self.chart());
        let lines = |parts: &[Part]| {
            Vec::from_iter(parts.iter().map(|it| format!("{:>9}  {}", dollars(it.usd), one_line(&it.key, 120))))
        };
        for cause in &self.causes {
            page.section(
                if cause.key == "tool_output" { "Tool output, by tool" } else { "Cache misses, by reason" },
                lines(&cause.parts),
            );
            page.section("The files and commands whose output cost most", lines(&cause.worst));
        }
        format!("{}\n{METHOD}\n{}\n", page.finish(), self.caveats().join("\n"))
    }
}

/// A session's context, request by request, and the calls whose output cost most to carry.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Context {
    pub usd: Option<f64>,
    /// Of the main agent's requests.
    pub tokens: Vec<u64>,
    #[serde(default)]
    pub fillers: Vec<Filler>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Filler {
    pub call_id: String,
    pub tool: String,
    pub target: Option<String>,
    pub step: u64,
    pub output_bytes: u64,
    pub usd: f64,
}

impl Context {
    pub(crate) fn describe(&self, page: &mut Page) {
        const COLUMNS: usize = 60;
        const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
        page.fact(
            "Cost",
            &self.usd.map(|usd| format!("at least {}, at list prices", dollars(usd))).unwrap_or_default(),
        );
        if let (Some(&first), Some(&peak)) = (self.tokens.first(), self.tokens.iter().max().filter(|&&peak| peak > 0)) {
            let level = |part: &[u64]| {
                LEVELS[(part.iter().max().map_or(0, |&it| u128::from(it)) * 7 / u128::from(peak)) as usize]
            };
            let curve = self.tokens.chunks(self.tokens.len().div_ceil(COLUMNS)).map(level).collect();
            let requests = counted(self.tokens.len() as u64, "request");
            page.section(
                "Context",
                [curve, format!("{} tokens at first, and {} at most, over {requests}", grouped(first), grouped(peak))],
            );
        }
        let filler = |it: &Filler| {
            let call = one_line(&format!("{} {}", it.tool, it.target.as_deref().unwrap_or_default()), 100);
            format!("{:>7}  step {}, {} bytes: {call}", dollars(it.usd), it.step, grouped(it.output_bytes))
        };
        page.section("The outputs that cost most to carry", self.fillers.iter().map(filler));
    }
}
