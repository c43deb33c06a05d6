//! Gold and items: holding, wearing, looting, using and selling them.

pub(crate) mod bags;
pub(crate) mod consuming;
pub(crate) mod crafting;
pub(crate) mod dropping;
pub(crate) mod equipment;
pub(crate) mod holdings;
pub(crate) mod loot;
pub(crate) mod partner;
pub(crate) mod proposals;
pub(crate) mod rolling;
pub(crate) mod sharing;
pub(crate) mod stock;
pub(crate) mod upkeep;
pub(crate) mod vendor;
pub(crate) mod wallet;
