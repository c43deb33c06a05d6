//! Mobs as content.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{
    Check, Definition, Key, Look,
    limits::{NAME_BYTES, SPEED},
};
use throng_schema::{Tick, priority::Priorities};

use crate::{
    base::{
        checks,
        faction::FactionDef,
        limits::{LONGEST, STACK, TEXT_BYTES, WARES},
    },
    definitions::{
        attribute::Attributes,
        currency::{self, LeaderboardDef, Sums},
        economy::Economy,
        item::ItemDef,
        kit::{Kit, Priority},
        loot_table::LootDef,
        phase::PhaseDef,
        script::{self, Hook, Script},
        spell::SpellDef,
        stats::{Amounts, Resistances},
    },
};

/// A creature that the server plays: a monster, a vendor or a quest giver.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MobDef {
    /// What players call it. Without one, its `NAME`.
    pub(crate) name: Option<String>,
    /// A word by which clients choose its picture.
    #[expect(dead_code, reason = "for clients")]
    icon: Option<String>,
    /// Its model in the 3D view. Without one, it is a plain figure.
    look: Option<Look>,
    /// Metres across, as clients draw it.
    #[expect(dead_code, reason = "for clients")]
    size: Option<f32>,
    /// Its side.
    pub(crate) faction: Key<FactionDef>,
    /// What players see. Its stats do not depend on it.
    #[serde(default = "one")]
    pub(crate) level: u16,
    /// Hit points.
    health: u32,
    /// Mana.
    #[serde(default)]
    mana: u32,
    /// Metres a second, in a fight.
    #[serde(default)]
    pub(crate) speed: f32,
    /// Its other stats.
    #[serde(default)]
    stats: Amounts,
    /// Percent of each school's damage that it does not take, from -1000 to 100.
    #[serde(default)]
    resistances: Resistances,
    /// Its attributes.
    #[serde(default)]
    attributes: Attributes,
    /// It follows its enemies into deep water. Otherwise it gives up on them there.
    #[serde(default)]
    pub(crate) swims: bool,
    /// It flies straight at an enemy that it can see.
    #[serde(default)]
    pub(crate) flies: bool,
    /// It exists only for the characters who are in this phase.
    pub(crate) phase: Option<Key<PhaseDef>>,
    /// What it can cast. Without `priorities` it casts the first that it can at its enemy.
    #[serde(default)]
    pub(crate) spells: Vec<Key<SpellDef>>,
    /// How it chooses: the first line that can be cast is.
    #[serde(default)]
    #[schemars(with = "Vec<Priority>")]
    pub(crate) priorities: Priorities,
    /// It never fights back, and never resets.
    #[serde(default)]
    pub(crate) passive: bool,
    /// It ignores roots, stuns and knock-backs, and all who fought it get the whole credit.
    #[serde(default)]
    pub(crate) boss: bool,
    /// Metres a second, when it wanders or patrols.
    #[serde(default)]
    pub(crate) stroll_speed: f32,
    /// Metres from home within which it wanders.
    #[serde(default)]
    pub(crate) wander_radius: f32,
    /// It wanders or patrols while a player is within this, and otherwise costs nothing.
    #[serde(default = "fifty")]
    pub(crate) wake_radius: f32,
    /// It attacks a hostile player in sight within this. At most `wake_radius`.
    #[serde(default)]
    pub(crate) notice_radius: f32,
    /// Friends in sight within this join its fights.
    #[serde(default)]
    pub(crate) assist_radius: f32,
    /// Led past this from home, it gives up, unless it has an enemy within it. At least `wander_radius`.
    #[serde(default = "fifty")]
    pub(crate) leash_radius: f32,
    /// Once in a fight it runs away, and then calls for help again.
    pub(crate) flee: Option<Flee>,
    /// A script with any of `on_fight`, `on_think`, `on_reset`, `on_death` and `on_timer`.
    pub(crate) script: Option<Key<Script>>,
    /// Seconds that its corpse lies.
    #[serde(default = "fifty")]
    pub(crate) corpse: f32,
    /// Gold, shared at once among those with the credit.
    #[serde(default)]
    pub(crate) gold: u32,
    /// Experience, shared in the same way.
    #[serde(default)]
    pub(crate) experience: u32,
    /// Currencies, which each who has the credit gets whole.
    #[serde(default)]
    pub(crate) currencies: Sums,
    /// Points on leaderboards, given in the same way.
    #[serde(default)]
    pub(crate) scores: BTreeMap<Key<LeaderboardDef>, u32>,
    /// It pays a character once in each period of so many days.
    pub(crate) lockout_days: Option<u16>,
    /// What its corpse holds.
    pub(crate) loot: Option<Key<LootDef>>,
    /// What it answers a player who talks to it.
    #[serde(default)]
    pub(crate) greeting: String,
    /// Its wares. A mob that has any also buys.
    #[serde(default)]
    pub(crate) sells: Vec<Key<ItemDef>>,
    /// Those of its wares of which it has only so many.
    #[serde(default)]
    pub(crate) stock: Vec<Supply>,
    /// What players can do near it: `bank`, `mail`, `auction`, `guild`, `repair`, or a recipe's `station`.
    #[serde(default)]
    pub(crate) services: Vec<String>,
}

/// A ware that can run out.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Supply {
    /// Which.
    pub(crate) item: Key<ItemDef>,
    /// The most that it has.
    pub(crate) count: u32,
    /// Seconds in which it gets one back.
    pub(crate) restock: f32,
}

/// Reports a service that a player could use nowhere.
pub(crate) fn check_offered(check: &mut Check<'_>, field: &str, service: &String) {
    let content = check.content();
    let is_offered = |(_, mob): (_, &MobDef)| mob.services.contains(service);
    if !Economy::of(content).anywhere.contains(service) && !content.all().any(is_offered) {
        check.fail(field, format!("no mob has `{service}` among its services"));
    }
}

/// When a mob runs away.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Flee {
    /// The percent of its health below which it runs.
    pub(crate) below: f32,
    /// For how long.
    pub(crate) seconds: f32,
}

fn one() -> u16 {
    1
}

fn fifty() -> f32 {
    50.0
}

impl MobDef {
    pub(crate) fn kit(&self) -> Kit<'_> {
        let &Self { faction, health, mana, speed, .. } = self;
        let Self { stats, resistances, spells, priorities, .. } = self;
        let (attributes, attributes_per_level) = (&self.attributes, None);
        Kit {
            faction,
            health,
            mana,
            speed,
            stats,
            per_level: None,
            resistances,
            attributes,
            attributes_per_level,
            spells,
            priorities,
        }
    }
}

impl Definition for MobDef {
    const KIND: &'static str = "mob";
    const PUBLIC: &'static [&'static str] =
        &["name", "icon", "look", "size", "faction", "boss", "sells", "services"];

    fn look(&self) -> Option<&Look> {
        self.look.as_ref()
    }

    fn check(&self, check: &mut Check<'_>) {
        self.kit().check(check);
        checks::text(check, "name", self.name.as_deref().unwrap_or_default(), NAME_BYTES);
        check.range("level", self.level, 1..=1000);
        check.range("stroll_speed", self.stroll_speed, 0.0..=SPEED / STRIDE as f32);
        check.range("wander_radius", self.wander_radius, 0.0..=1000.0);
        check.range("wake_radius", self.wake_radius, 0.0..=1000.0);
        check.range("notice_radius", self.notice_radius, 0.0..=self.wake_radius);
        check.range("assist_radius", self.assist_radius, 0.0..=1000.0);
        check.range("leash_radius", self.leash_radius, self.wander_radius..=16_384.0);
        if let Some(flee) = &self.flee {
            check.range("flee.below", flee.below, 0.0..=100.0);
            check.range("flee.seconds", flee.seconds, 0.0..=LONGEST);
        }
        let hooks = [Hook::Fight, Hook::Think, Hook::Reset, Hook::Death];
        self.script.into_iter().for_each(|key| script::check(check, "script", key, &hooks));
        check.range("corpse", self.corpse, 0.0..=LONGEST);
        self.phase.into_iter().for_each(|phase| check.refers("phase", phase));
        self.loot.into_iter().for_each(|loot| check.refers("loot", loot));
        checks::text(check, "greeting", &self.greeting, TEXT_BYTES);
        currency::check_sums(check, "currencies", &self.currencies);
        checks::count(check, "scores", self.scores.len(), WARES);
        self.scores.keys().for_each(|&board| check.refers("scores", board));
        self.lockout_days.into_iter().for_each(|days| check.range("lockout_days", days, 1..=365));
        checks::count(check, "stock", self.stock.len(), WARES);
        for (index, supply) in self.stock.iter().enumerate() {
            if !self.sells.contains(&supply.item) {
                check.fail(&format!("stock.{index}.item"), "it is not among what the mob `sells`");
            }
            check.range(&format!("stock.{index}.count"), supply.count, 1..=STACK);
            check.range(&format!("stock.{index}.restock"), supply.restock, 1.0..=LONGEST);
        }
        checks::count(check, "sells", self.sells.len(), WARES);
        for &item in &self.sells {
            check.refers("sells", item);
            if check.content().get(item).is_some_and(|def| def.price == 0 && def.costs.is_empty()) {
                check.fail(
                    "sells",
                    format!("item.{} has no price", check.content().name(item).unwrap_or_default()),
                );
            }
        }
    }
}

/// A stroll moves once in this many ticks. Nothing hangs on it, clients smooth it, and most of a
/// world's mobs are strolling.
pub(crate) const STRIDE: Tick = 3;
