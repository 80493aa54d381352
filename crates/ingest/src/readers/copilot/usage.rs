//! Copilot's tokens. A step may state all, some or none of its own, and each shutdown states the session's totals.

use std::collections::HashMap;

use failstream_model::Request;
use serde_json::Value;

use crate::fields::Fields;
use crate::readers::journal::with_tokens;

/// Uncached input, cache reads, cache writes and output.
type Counts = [Option<i64>; 4];

#[derive(Default)]
pub struct Usage {
    /// Records that came before their reply, by the id of the API call.
    announced: HashMap<String, Value>,
    /// The model and the counts of each step since the last shutdown, by its key.
    steps: HashMap<String, (Option<String>, Counts)>,
    /// Those of the last shutdown, by model.
    totals: HashMap<String, Counts>,
}

/// The log's count of input tokens includes the cached ones.
fn counts(usage: &Value) -> Counts {
    let [input, read, written, output] =
        ["inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"].map(|name| usage[name].count());
    [input.map(|input| (input - read.unwrap_or(0) - written.unwrap_or(0)).max(0)), read, written, output]
}

impl Usage {
    pub fn announce(&mut self, usage: &Value) {
        self.announced.insert(usage["apiCallId"].words(), usage.clone());
    }

    /// The request of a step, whose reply may come in several messages.
    pub fn step(&mut self, key: &str, message: &Value, chosen_model: Option<&str>) -> Request {
        let usage = self.announced.get(&message["apiCallId"].words()).unwrap_or(message);
        let model = message["model"].text().or(usage["model"].text()).or(chosen_model).map(str::to_owned);
        let (_, most) = self.steps.entry(key.to_owned()).or_insert((model.clone(), [None; 4]));
        most.iter_mut().zip(counts(usage)).for_each(|(most, count)| *most = count.max(*most));
        let (context_window, stop_reason) = (usage["maxPromptTokens"].count(), usage["finishReason"].scalar());
        Request { model, context_window, stop_reason, ..with_tokens(*most) }
    }

    /// For each model, what a shutdown's totals hold beyond all that is recorded.
    pub fn remainders(&mut self, metrics: &Value) -> Vec<Request> {
        let steps = std::mem::take(&mut self.steps);
        let models = metrics.as_object().into_iter().flatten();
        // The output of a step that names no listed model may be in any of the totals.
        let is_placed = |(model, counts): &(Option<String>, Counts)| {
            counts[3].is_none() || model.as_ref().is_some_and(|model| !metrics[model].is_null())
        };
        let knows_output = steps.values().all(is_placed);
        let remainder = |(model, metrics): (&String, &Value)| {
            let total = counts(&metrics["usage"]);
            // A total that fell was begun anew when the session was resumed.
            let earlier = self.totals.insert(model.clone(), total);
            let earlier = earlier.filter(|earlier| earlier.iter().zip(&total).all(|(then, now)| then <= now));
            let own = steps.values().filter(|(name, _)| name.as_ref() == Some(model)).map(|(_, counts)| *counts);
            let recorded: Vec<Counts> = own.chain(earlier).collect();
            let rest: Counts = std::array::from_fn(|kind| {
                let recorded: i64 = recorded.iter().filter_map(|counts| counts[kind]).sum();
                total[kind].filter(|_| kind < 3 || knows_output).map(|total| (total - recorded).max(0))
            });
            (rest.iter().any(|&count| count > Some(0)))
                .then(|| Request { model: Some(model.clone()), ..with_tokens(rest) })
        };
        models.filter_map(remainder).collect()
    }
}
