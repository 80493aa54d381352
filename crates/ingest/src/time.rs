//! Times as programs and spreadsheets write them. One without an offset is taken as UTC.

use std::sync::LazyLock;

use failstream_model::Micros;
use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use regex::{Captures, Regex};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// None too for a date, such as 03/04/2026, that could be either of two days.
pub fn parse(text: &str) -> Option<Micros> {
    parse_with(text, |text| match [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| spelled(text, order)) {
        [Some(one), Some(other)] => (one == other).then_some(one),
        [one, other] => one.or(other),
    })
}

pub fn parse_as(text: &str, order: DateOrder) -> Option<Micros> {
    parse_with(text, |text| spelled(text, order))
}

/// Only a date in none of the standard forms depends on an order.
fn parse_with(text: &str, otherwise: impl Fn(&str) -> Option<Timestamp>) -> Option<Micros> {
    let text = text.trim();
    if let Ok(number) = text.parse::<f64>() {
        return from_epoch(text.parse().ok(), number);
    }
    let time = iso(text).or_else(|| jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok());
    time.or_else(|| otherwise(text)).map(Timestamp::as_microsecond)
}

/// From 1973 on, a count's size tells its unit: seconds, milliseconds, microseconds or nanoseconds.
fn from_epoch(whole: Option<i64>, number: f64) -> Option<Micros> {
    let micros = match number {
        1e8..1e11 => (number * 1e6).round() as i64,
        1e11..1e14 => (number * 1e3).round() as i64,
        1e14..1e17 => number as i64,
        1e17..9e18 => whole.unwrap_or(number as i64) / 1000,
        _ => return None,
    };
    Some(micros)
}

fn iso(text: &str) -> Option<Timestamp> {
    text.parse().ok().or_else(|| TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
}

fn spelled(text: &str, order: DateOrder) -> Option<Timestamp> {
    static PARTS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(concat!(
            r"(?i)^(?<date>.+?)(?:[,\sT]+(?<hour>[0-9]{1,2})(?<rest>:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?)",
            r"\s*(?<half>[ap]m)?\s*(?:Z|UTC|GMT)?\s*(?<offset>[+-][0-9:]+)?)?$",
        ))
        .expect("a valid pattern")
    });
    let parts = PARTS.captures(text)?;
    let part = |name| parts.name(name).map(|part| part.as_str());
    let (rest, offset) = (part("rest").unwrap_or(":00"), part("offset").unwrap_or("Z"));
    format!("{}T{:02}{rest}{offset}", date(&parts["date"], order)?, hour(&parts)?).parse().ok()
}

fn hour(parts: &Captures) -> Option<u8> {
    let hour: u8 = parts.name("hour").map_or("0", |hour| hour.as_str()).parse().ok()?;
    let is_late = parts.name("half").map(|half| half.as_str().eq_ignore_ascii_case("pm"));
    Some(is_late.map_or(hour, |is_late| hour % 12 + 12 * u8::from(is_late)))
}

fn date(text: &str, order: DateOrder) -> Option<Date> {
    // Nobody writes the month first with dots.
    let numeric = if order == DateOrder::DayFirst || text.contains('.') { "%d %m" } else { "%m %d" };
    let words: Vec<_> = text.split(['-', '/', '.', ',', ' ']).filter(|word| !word.is_empty()).collect();
    let text = words.join(" ");
    let year = if words.last()?.len() == 4 { "%Y" } else { "%y" };
    if words[0].len() == 4 && words[0].parse::<u16>().is_ok() {
        return Date::strptime("%Y %m %d", &text).ok();
    }
    let forms = [numeric, "%d %b", "%d %B", "%b %d", "%B %d"];
    forms.into_iter().find_map(|form| Date::strptime(format!("{form} {year}"), &text).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_time_agree() {
        let expected = "2026-03-25T14:05:00Z".parse::<Timestamp>().unwrap().as_microsecond();
        let spellings = "2026-03-25T15:05:00+01:00|2026-03-25 14:05|2026/3/25 14:05:00 UTC|25.03.2026 14:05:00,000|\
            3/25/2026 2:05 PM|25/03/26 14:05|25-Mar-2026 14:05|March 25, 2026, 2:05:00 pm|2026-03-25 15:05:00 +0100|\
            Wed, 25 Mar 2026 14:05:00 GMT|1774447500|1774447500.0|1774447500000|1774447500000000123";
        for text in spellings.split('|') {
            assert_eq!(parse(text), Some(expected), "{text}");
        }
    }

    #[test]
    fn a_date_that_could_be_two_days_needs_an_order() {
        assert_eq!(parse("03/04/2026"), None);
        assert_eq!(parse_as("03/04/2026", DateOrder::MonthFirst), parse("2026-03-04"));
        assert_eq!(parse("03.04.2026"), parse("2026-04-03"));
        assert_eq!([parse("0"), parse("NaN"), parse("soon"), parse("--")], [None; 4]);
    }
}
