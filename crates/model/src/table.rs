//! What the tables have in common.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Call, CallResult, Erasure, Event, Micros, Reading, Request, Thread};

/// A row of a stored table.
pub trait Row: Serialize + DeserializeOwned {
    const TABLE: &'static str;
}

/// A row that belongs to a session.
pub trait Fact: Row {
    fn reading_id(&self) -> i64;
    fn session_id(&self) -> &str;
    /// The id that copies of this row share across sessions.
    fn shared_id(&self) -> Option<&str>;
    fn time(&self) -> Option<Micros>;
}

impl Row for Reading {
    const TABLE: &'static str = "readings";
}

impl Row for Erasure {
    const TABLE: &'static str = "erasures";
}

macro_rules! fact {
    ($type:ty, $table:literal, $time:ident, |$row:pat_param| $id:expr) => {
        impl Row for $type {
            const TABLE: &'static str = $table;
        }

        impl Fact for $type {
            fn reading_id(&self) -> i64 {
                self.reading_id
            }
            fn session_id(&self) -> &str {
                &self.session_id
            }
            fn shared_id(&self) -> Option<&str> {
                let $row = self;
                $id
            }
            fn time(&self) -> Option<Micros> {
                self.$time
            }
        }
    };
}

fact!(Thread, "threads", ended_at, |_| None);
fact!(Request, "requests", started_at, |row| Some(&row.request_id));
fact!(Call, "calls", started_at, |row| Some(&row.call_id));
fact!(CallResult, "results", ended_at, |row| Some(&row.call_id));
fact!(Event, "events", happened_at, |row| Some(&row.event_id));

/// Rows on their way from a reader to the store.
#[derive(Debug, Default, PartialEq)]
pub struct Rows {
    pub readings: Vec<Reading>,
    pub threads: Vec<Thread>,
    pub requests: Vec<Request>,
    pub calls: Vec<Call>,
    pub results: Vec<CallResult>,
    pub events: Vec<Event>,
}

impl Rows {
    pub fn count(&self) -> usize {
        let Self { readings, threads, requests, calls, results, events } = self;
        readings.len() + threads.len() + requests.len() + calls.len() + results.len() + events.len()
    }

    pub fn append(&mut self, other: Self) {
        let Self { readings, threads, requests, calls, results, events } = other;
        self.readings.extend(readings);
        self.threads.extend(threads);
        self.requests.extend(requests);
        self.calls.extend(calls);
        self.results.extend(results);
        self.events.extend(events);
    }
}
