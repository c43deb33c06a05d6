//! A connection that lets only reads through, for while the disk is full.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use throng_runtime::Time;

use crate::StoreError;
use crate::db::{Failure, Field, Store, Trouble};

pub(super) struct ReadOnly<'a> {
    pub(super) store: &'a mut dyn Store,
    /// A request may swallow the error, and must fail all the same.
    pub(super) has_refused: &'a AtomicBool,
}

impl ReadOnly<'_> {
    fn permit(&self, sql: &str) -> Result<(), Failure> {
        if sql == "ROLLBACK" || sql.trim_start().get(..6).is_some_and(|it| it.eq_ignore_ascii_case("SELECT"))
        {
            return Ok(());
        }
        self.has_refused.store(true, Relaxed);
        Err(Failure(Trouble::Outage, StoreError("the database takes no writes".into())))
    }
}

impl Store for ReadOnly<'_> {
    fn begin(&mut self, alone: bool) -> Result<(), Failure> {
        self.store.begin(alone)
    }

    fn execute(&mut self, sql: &'static str, values: Vec<Field>) -> Result<u64, Failure> {
        self.permit(sql)?;
        self.store.execute(sql, values)
    }

    fn fetch(&mut self, sql: &'static str, values: Vec<Field>) -> Result<Vec<Vec<Field>>, Failure> {
        self.permit(sql)?;
        self.store.fetch(sql, values)
    }

    fn now(&self) -> Option<Time> {
        self.store.now()
    }
}
