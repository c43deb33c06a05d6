//! What all mechanics share: who an entity is, its health, exact amounts and times, and refusals.

pub(crate) mod calendar;
pub(crate) mod checks;
pub(crate) mod conduct;
pub(crate) mod exact_time;
pub(crate) mod faction;
pub(crate) mod health;
pub(crate) mod identity;
pub(crate) mod labels;
pub(crate) mod limits;
pub(crate) mod party;
pub(crate) mod points;
pub(crate) mod refusal;
pub(crate) mod review;
pub(crate) mod sight;
pub(crate) mod space;
pub(crate) mod speech;
pub(crate) mod tuning;
