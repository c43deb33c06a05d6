//! Quests, and talking to those who give them.

pub(crate) mod definition;
pub(crate) mod log;
pub(crate) mod talk;
