//! Times as people type them.

use failstream_model::Micros;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

/// An RFC 3339 time, a date, or an age such as `30d`. Without an offset, it is in UTC.
pub fn parse(text: &str) -> Result<Micros, String> {
    parse_at(text, Timestamp::now()).map(Timestamp::as_microsecond).ok_or_else(|| {
        "give a date with the year first (2026-01-31), a time (2026-01-31T09:30:00Z) or an age (12h, 30d, 2w)".into()
    })
}

fn parse_at(text: &str, now: Timestamp) -> Option<Timestamp> {
    let text = text.trim();
    let civil = || {
        let year_first = |format| Date::strptime(format, text).ok().filter(|date| date.year() >= 1000);
        let date = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"].into_iter().find_map(year_first);
        let time = date.map(DateTime::from).or_else(|| text.parse().ok())?;
        TimeZone::UTC.to_timestamp(time).ok()
    };
    let age = || {
        let age: Span = text.to_lowercase().parse().ok()?;
        Some(now.to_zoned_datetime(TimeZone::UTC).checked_sub(age.abs()).ok()?.timestamp())
    };
    text.parse().ok().or_else(civil).or_else(age)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<String> {
        parse_at(text, "2026-03-31T12:00:00Z".parse().unwrap()).map(|time| time.to_string())
    }

    #[test]
    fn spellings_of_one_time_agree() {
        for text in ["2026-03-01", " 2026/3/1", "2026.03.01", "2026-03-01 00:00", "2026-03-01t01:00:00+01:00"] {
            assert_eq!(read(text).as_deref(), Some("2026-03-01T00:00:00Z"), "{text}");
        }
        for text in ["30d", "30D", "30 days", "720h", "30 days ago"] {
            assert_eq!(read(text).as_deref(), Some("2026-03-01T12:00:00Z"), "{text}");
        }
    }

    #[test]
    fn ambiguous_times_are_refused() {
        for text in ["01/02/2026", "01-02-03", "30", "", "99999999999d"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
