//! Gathers the rows of small files, since each write costs as much as many rows.

use std::mem;
use std::sync::{Mutex, PoisonError};

use failstream_model::Rows;

use crate::recorder::ROWS_PER_FLUSH;
use crate::{Sink, SinkError};

pub struct Batches<'a> {
    sink: Sink<'a>,
    /// For each thread of the pool, since rows are written and freed fastest by the core that made them.
    waiting: Vec<Mutex<Rows>>,
}

impl<'a> Batches<'a> {
    pub fn new(sink: Sink<'a>, threads: usize) -> Self {
        Self { sink, waiting: (0..threads).map(|_| Mutex::default()).collect() }
    }

    pub fn add(&self, rows: Rows) -> Result<(), SinkError> {
        let own = &self.waiting[rayon::current_thread_index().unwrap_or_default()];
        let mut waiting = own.lock().unwrap_or_else(PoisonError::into_inner);
        waiting.append(rows);
        if waiting.count() < ROWS_PER_FLUSH { Ok(()) } else { (self.sink)(mem::take(&mut *waiting)) }
    }

    pub fn finish(self) -> Result<(), SinkError> {
        self.waiting
            .into_iter()
            .try_for_each(|rows| (self.sink)(rows.into_inner().unwrap_or_else(PoisonError::into_inner)))
    }
}
