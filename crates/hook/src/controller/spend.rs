//! A thread's tokens, and their cost as `priced_requests.sql` has it.

use failstream_ingest::Fields;
use failstream_queries::Price;
use memchr::memmem;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Uncached input, output, cache reads, and cache writes of five minutes and of an hour: the order of [`Price::COLUMNS`].
type Tokens = [i64; 5];

#[derive(Default, Serialize, Deserialize)]
pub struct Meter {
    /// Of the latest request.
    pub context_tokens: Option<i64>,
    pub context_window: Option<i64>,
    /// The latest request, whose lines each repeat its usage.
    counted: Option<(String, Tokens)>,
    /// Not yet added to the session's sum.
    unbilled: Vec<Usage>,
    has_met_unpriced: bool,
}

#[derive(Serialize, Deserialize)]
struct Usage {
    model: String,
    is_fast: bool,
    context_tokens: i64,
    tokens: Tokens,
}

impl Meter {
    pub fn claude_code_line(&mut self, line: &[u8]) {
        #[derive(Deserialize)]
        struct Record {
            message: Message,
        }
        #[derive(Deserialize)]
        struct Message {
            id: String,
            model: String,
            usage: Value,
        }
        let record = memmem::find(line, b"\"usage\"").and_then(|_| serde_json::from_slice::<Record>(line).ok());
        let Some(Message { id, model, usage }) = record.map(|it| it.message).filter(|it| it.model != "<synthetic>")
        else {
            return;
        };
        let count = |value: &Value| value.count().unwrap_or(0);
        let written = count(&usage["cache_creation_input_tokens"]);
        let for_an_hour = count(&usage["cache_creation"]["ephemeral_1h_input_tokens"]).min(written);
        let [input, output, read] =
            ["input_tokens", "output_tokens", "cache_read_input_tokens"].map(|it| count(&usage[it]));
        self.add(id, &model, usage["speed"] == "fast", [input, output, read, written - for_an_hour, for_an_hour]);
    }

    /// Another call with the same `request` adds only what it has more.
    pub fn add(&mut self, request: String, model: &str, is_fast: bool, mut tokens: Tokens) {
        let context_tokens = tokens.iter().sum::<i64>() - tokens[1];
        let earlier = self.counted.take().filter(|(id, _)| *id == request).map_or([0; 5], |(_, tokens)| tokens);
        (0..5).for_each(|kind| tokens[kind] = tokens[kind].max(earlier[kind]));
        self.counted = Some((request, tokens));
        self.context_tokens = Some(context_tokens);
        (0..5).for_each(|kind| tokens[kind] -= earlier[kind]);
        // Without a budget nothing takes these away, so those of one price are summed.
        let size_class = |tokens: i64| tokens / 50_000;
        let is_alike = |it: &&mut Usage| {
            (&*it.model, it.is_fast, size_class(it.context_tokens)) == (model, is_fast, size_class(context_tokens))
        };
        match self.unbilled.iter_mut().find(is_alike) {
            Some(usage) => (0..5).for_each(|kind| usage.tokens[kind] += tokens[kind]),
            None => self.unbilled.push(Usage { model: model.to_owned(), is_fast, context_tokens, tokens }),
        }
    }

    pub fn has_unbilled(&self) -> bool {
        !self.unbilled.is_empty()
    }

    /// The dollars since it was last asked, and whether it has just met its first model without a price.
    pub fn take_cost(&mut self, prices: &[Price]) -> (f64, bool) {
        let costs: Vec<_> = self.unbilled.drain(..).map(|usage| usage.cost(prices)).collect();
        let is_news = costs.contains(&None) && !std::mem::replace(&mut self.has_met_unpriced, true);
        (costs.into_iter().flatten().sum(), is_news)
    }
}

impl Usage {
    fn cost(&self, prices: &[Price]) -> Option<f64> {
        let logged = self.model.to_lowercase();
        let name = regex!(r"^.*/|^(\w+\.)?anthropic\.|(-v\d+(:\d+)?)?(\[\w+\])?$").replace_all(&logged, "");
        let undated = regex!(r"[-@]20\d\d-?\d\d-?\d\d$").replace(&name, "");
        let undotted = regex!(r"^(claude-\w+-\d)\.(\d)$").replace(&name, "$1-$2");
        let named = prices.iter().filter(|price| [&*logged, &undated, &undotted].contains(&price.model.as_str()));
        let [rates @ .., fast, long_from, long_input, long_output] = named.max_by_key(|it| it.model.len())?.amounts;
        let is_long = long_from.is_some_and(|tokens| self.context_tokens as f64 > tokens);
        let factor = |kind| {
            if !is_long {
                Some(1.0)
            } else if kind == 1 {
                long_output
            } else {
                long_input
            }
        };
        let usd = (0..5).map(|kind| Some(self.tokens[kind] as f64 * rates[kind]? * factor(kind)? / 1e6));
        Some(usd.sum::<Option<f64>>()? * if self.is_fast { fast? } else { 1.0 })
    }
}
