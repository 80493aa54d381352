//! The built-in list of prices, and the user's changes to it.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{Error, Price};

const LONG_INPUT_FACTOR: f64 = 2.0;
const LONG_OUTPUT_FACTOR: f64 = 1.5;

/// One model's table under `[prices]`.
#[derive(Debug, Default, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PriceEntry {
    input: Option<f64>,
    output: Option<f64>,
    cache_read: Option<f64>,
    cache_write_5m: Option<f64>,
    cache_write_1h: Option<f64>,
    fast_factor: Option<f64>,
    long_context_tokens: Option<f64>,
    long_input_factor: Option<f64>,
    long_output_factor: Option<f64>,
}

#[derive(Deserialize)]
pub struct PriceList {
    pub date: String,
    prices: BTreeMap<String, PriceEntry>,
}

impl PriceList {
    pub fn built_in() -> Result<Self, Error> {
        let invalid =
            |error: toml::de::Error| Error::Invalid { file: "prices.toml".into(), problem: error.to_string() };
        toml::from_str(include_str!("../prices.toml")).map_err(invalid)
    }

    /// A key that the user leaves out keeps its built-in value.
    pub fn with(self, own: &BTreeMap<String, PriceEntry>) -> Result<Vec<Price>, Error> {
        let own: BTreeMap<_, _> = own.iter().map(|(model, entry)| (model.trim().to_lowercase(), *entry)).collect();
        let mut models: Vec<_> = self.prices.keys().chain(own.keys()).collect();
        models.sort();
        models.dedup();
        let price = |model: &String| {
            let entries = [own.get(model), self.prices.get(model)];
            let get = |key: fn(&PriceEntry) -> Option<f64>| entries.into_iter().flatten().find_map(key);
            let invalid = |problem| Error::Price { model: model.clone(), problem };
            let lack = || invalid("needs `input` and `output`, in dollars per million tokens");
            let (input, output) = get(|it| it.input).zip(get(|it| it.output)).ok_or_else(lack)?;
            let cache_write_5m = get(|it| it.cache_write_5m).unwrap_or(input);
            let price = Price {
                model: model.clone(),
                amounts: [
                    Some(input),
                    Some(output),
                    Some(get(|it| it.cache_read).unwrap_or(input)),
                    Some(cache_write_5m),
                    Some(get(|it| it.cache_write_1h).unwrap_or(cache_write_5m)),
                    get(|it| it.fast_factor),
                    get(|it| it.long_context_tokens),
                    Some(get(|it| it.long_input_factor).unwrap_or(LONG_INPUT_FACTOR)),
                    Some(get(|it| it.long_output_factor).unwrap_or(LONG_OUTPUT_FACTOR)),
                ],
            };
            let is_sound = price.amounts.iter().flatten().all(|amount| (0.0..1e9).contains(amount));
            is_sound.then_some(price).ok_or_else(|| invalid("must hold numbers from 0 up to a billion"))
        };
        models.into_iter().map(price).collect()
    }
}
