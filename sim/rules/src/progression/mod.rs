//! What kills and deaths lead to.

pub(crate) mod levels;
pub(crate) mod respawn;
pub(crate) mod rewards;
