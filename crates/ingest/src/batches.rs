//! Gathers the rows of small files, since each write costs as much as many rows.

use std::mem;
use std::sync::{Mutex, PoisonError};

use failstream_model::Rows;

use crate::recorder::ROWS_PER_FLUSH;
use crate::{Sink, SinkError};

pub struct Batches<'a> {
    sink: Sink<'a>,
    waiting: Mutex<Rows>,
}

impl<'a> Batches<'a> {
    pub fn new(sink: Sink<'a>) -> Self {
        Self { sink, waiting: Mutex::default() }
    }

    pub fn add(&self, rows: Rows) -> Result<(), SinkError> {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        waiting.append(rows);
        let full = (waiting.count() >= ROWS_PER_FLUSH).then(|| mem::take(&mut *waiting));
        drop(waiting);
        full.map_or(Ok(()), self.sink)
    }

    pub fn finish(self) -> Result<(), SinkError> {
        (self.sink)(self.waiting.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}
