//! Classes as content.

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Definition, Key, Look};
use throng_schema::priority::Priorities;

use crate::{
    base::{
        checks,
        faction::FactionDef,
        limits::{BAG_SLOTS, LONGEST, POOLS},
    },
    definitions::{
        attribute::Attributes,
        kit::{Kit, Priority},
        pool::PoolDef,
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
    /// Its model in the 3D view. Without one, it is a plain figure.
    look: Option<Look>,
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
    /// Its attributes at level 1.
    #[serde(default)]
    attributes: Attributes,
    /// What each further level adds to those.
    #[serde(default)]
    attributes_per_level: Attributes,
    /// What its spells can cost besides mana.
    #[serde(default)]
    pub(crate) pools: Vec<Key<PoolDef>>,
    /// Metres that it jumps up. With none, it does not walk off ledges either.
    #[serde(default)]
    pub(crate) jump: f32,
    /// Metres that it dodges, in 0.3 s in which spells and hazards miss it.
    #[serde(default)]
    pub(crate) dodge: f32,
    /// Seconds from one dodge to the next.
    #[serde(default = "five")]
    pub(crate) dodge_cooldown: f32,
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

fn five() -> f32 {
    5.0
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
            attributes: &self.attributes,
            attributes_per_level: Some(&self.attributes_per_level),
            spells,
            priorities,
        }
    }
}

impl Definition for AvatarDef {
    const KIND: &'static str = "avatar";
    const PUBLIC: &'static [&'static str] = &[
        "name",
        "description",
        "icon",
        "look",
        "listed",
        "faction",
        "spells",
        "priorities",
        "bag_slots",
        "pools",
    ];

    fn look(&self) -> Option<&Look> {
        self.look.as_ref()
    }

    fn check(&self, check: &mut Check<'_>) {
        self.kit().check(check);
        checks::count(check, "pools", self.pools.len(), POOLS);
        self.pools.iter().for_each(|&pool| check.refers("pools", pool));
        let content = check.content();
        for (key, spell) in self.spells.iter().filter_map(|&key| Some((key, content.get(key)?))) {
            let lacked =
                spell.costs.keys().copied().chain(spell.consumes).find(|pool| !self.pools.contains(pool));
            if let Some((pool, spell)) = lacked.and_then(|pool| content.name(pool)).zip(content.name(key)) {
                check.fail(
                    "spells",
                    format!("spell.{spell} costs pool.{pool}, which is not among its `pools`"),
                );
            }
        }
        check.range("jump", self.jump, 0.0..=20.0);
        check.range("dodge", self.dodge, 0.0..=10.0);
        check.range("dodge_cooldown", self.dodge_cooldown, 0.5..=LONGEST);
        check.range("respawn", self.respawn, 0.0..=LONGEST);
        check.range("bag_slots", self.bag_slots, 0..=BAG_SLOTS);
    }
}
