//! Classes as content.

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Definition, Key};
use throng_schema::priority::Priorities;

use crate::{
    base::{
        faction::FactionDef,
        limits::{BAG_SLOTS, LONGEST},
    },
    definitions::{
        kit::{Kit, Priority},
        spell::SpellDef,
        stats::{Amounts, Resistances},
    },
};

/// A class that a player can play.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AvatarDef {
    /// What players call it.
    #[expect(dead_code, reason = "for clients")]
    name: Option<String>,
    /// What players read about it.
    #[expect(dead_code, reason = "for clients")]
    description: Option<String>,
    /// A word by which clients choose its picture.
    #[expect(dead_code, reason = "for clients")]
    icon: Option<String>,
    /// Whether a player may choose it. The realm's default class need not be listed.
    #[serde(default = "yes")]
    listed: bool,
    /// Its side.
    pub(crate) faction: Key<FactionDef>,
    /// Hit points at level 1.
    health: u32,
    /// Mana at level 1.
    #[serde(default)]
    mana: u32,
    /// Metres a second.
    speed: f32,
    /// Its other stats at level 1.
    #[serde(default)]
    stats: Amounts,
    /// What each further level adds.
    #[serde(default)]
    per_level: Amounts,
    /// Percent of each school's damage that it does not take, from -1000 to 100.
    #[serde(default)]
    resistances: Resistances,
    /// What it can cast.
    #[serde(default)]
    spells: Vec<Key<SpellDef>>,
    /// How bots and balancing play it: the first line that can be cast is. Without one, its `spells` in order.
    #[serde(default)]
    #[schemars(with = "Vec<Priority>")]
    priorities: Priorities,
    /// Seconds from its death to its return at the map's entry.
    pub(crate) respawn: f32,
    /// Stacks of items that it can carry.
    #[serde(default = "sixteen")]
    pub(crate) bag_slots: u32,
}

fn yes() -> bool {
    true
}

fn sixteen() -> u32 {
    16
}

impl AvatarDef {
    /// Whether a player may choose it.
    pub fn is_listed(&self) -> bool {
        self.listed
    }

    /// How it is played when no person plays it.
    pub fn priorities(&self) -> &Priorities {
        &self.priorities
    }

    /// What it can cast.
    pub fn spells(&self) -> &[Key<SpellDef>] {
        &self.spells
    }

    pub(crate) fn kit(&self) -> Kit<'_> {
        let &Self { faction, health, mana, speed, .. } = self;
        let Self { stats, per_level, resistances, spells, priorities, .. } = self;
        Kit {
            faction,
            health,
            mana,
            speed,
            stats,
            per_level: Some(per_level),
            resistances,
            spells,
            priorities,
        }
    }
}

impl Definition for AvatarDef {
    const KIND: &'static str = "avatar";
    const PUBLIC: &'static [&'static str] =
        &["name", "description", "icon", "listed", "faction", "spells", "priorities", "bag_slots"];

    fn check(&self, check: &mut Check<'_>) {
        self.kit().check(check);
        check.range("respawn", self.respawn, 0.0..=LONGEST);
        check.range("bag_slots", self.bag_slots, 0..=BAG_SLOTS);
    }
}
