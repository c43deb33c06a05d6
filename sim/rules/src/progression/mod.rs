//! What kills and deaths lead to.

pub(crate) mod levels;
pub(crate) mod lockouts;
pub(crate) mod respawn;
pub(crate) mod rewards;
pub(crate) mod wear;
