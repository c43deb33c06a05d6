//! The prices and times of a game's economy.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_kernel::{Check, Content, Definition, Key};

use crate::base::checks;

/// The longest that a letter or a listing waits: a year, in seconds.
const YEAR: u32 = 365 * 86_400;

/// Prices and times of the economy. There is one, `[economy.default]`, and it may be left out.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Economy {
    /// The services, such as `mail`, for which no mob need be near.
    pub anywhere: Vec<String>,
    /// Gold for sending a letter.
    pub postage: u32,
    /// Seconds until a player's letter goes back.
    pub mail_seconds: u32,
    /// The seconds for which a seller may list.
    pub auction_seconds: Vec<u32>,
    /// The fee for listing, in percent of the starting price.
    pub listing_percent: u32,
    /// The auction house's cut of a sale, in percent.
    pub sale_percent: u32,
    /// Gold for founding a guild.
    pub guild_price: u32,
    /// What the repair of a piece that is worn out costs, in percent of its price.
    pub repair_percent: u32,
    /// The percent of its durability that a worn piece loses when its wearer dies.
    pub death_wear: u32,
    /// One kill in so many takes a point of durability from all that is worn. With 0, none does.
    pub kills_a_wear: u32,
    /// Seconds in which a player must say need or greed.
    pub roll_seconds: u32,
}

impl Default for Economy {
    fn default() -> Self {
        Self {
            anywhere: Vec::new(),
            postage: 5,
            mail_seconds: 30 * 86_400,
            auction_seconds: vec![7200, 43_200, 172_800],
            listing_percent: 2,
            sale_percent: 5,
            guild_price: 100,
            repair_percent: 20,
            death_wear: 10,
            kills_a_wear: 20,
            roll_seconds: 45,
        }
    }
}

impl Economy {
    /// A game's, or the default.
    pub fn of(content: &Content) -> &Self {
        static DEFAULT: LazyLock<Economy> = LazyLock::new(Economy::default);
        content.get(Key::new("default")).unwrap_or(&DEFAULT)
    }
}

impl Definition for Economy {
    const KIND: &'static str = "economy";
    const PUBLIC: &'static [&'static str] = &[
        "anywhere",
        "postage",
        "auction_seconds",
        "listing_percent",
        "sale_percent",
        "guild_price",
        "repair_percent",
    ];

    fn check(&self, check: &mut Check<'_>) {
        if check.name() != "default" {
            check.fail("", "a game has one economy, and it is called `default`");
        }
        check.range("mail_seconds", self.mail_seconds, 1..=YEAR);
        checks::count(check, "auction_seconds", self.auction_seconds.len(), 8);
        self.auction_seconds.iter().for_each(|&seconds| check.range("auction_seconds", seconds, 1..=YEAR));
        check.range("listing_percent", self.listing_percent, 0..=100);
        check.range("sale_percent", self.sale_percent, 0..=100);
        check.range("repair_percent", self.repair_percent, 0..=1000);
        check.range("death_wear", self.death_wear, 0..=100);
        check.range("roll_seconds", self.roll_seconds, 1..=600);
    }
}
