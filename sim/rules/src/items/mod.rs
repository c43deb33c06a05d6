//! Gold and items: holding, wearing, looting, using and selling them.

pub(crate) mod consuming;
pub(crate) mod dropping;
pub(crate) mod equipment;
pub(crate) mod holdings;
pub(crate) mod loot;
pub(crate) mod partner;
pub(crate) mod vendor;
