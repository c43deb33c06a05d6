//! Quests, and talking to those who give them.

pub(crate) mod conversation;
pub(crate) mod definition;
pub(crate) mod dialogue;
pub(crate) mod escort;
pub(crate) mod log;
pub(crate) mod talk;
