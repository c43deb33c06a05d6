//! Classes, and the components that a player's avatar is made of.

use bevy_ecs::component::Component;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_schema::priority::Priorities;

use super::{
    Experience, Health, Identity, Mana, SpellDef, Stats,
    conduct::Conduct,
    creature::{Body, Kit, Origin, Priority},
    equipment::Worn,
    faction::FactionDef,
    holdings::{Holdings, Purse},
    limits::{BAG_SLOTS, LONGEST},
    movement,
    quests::QuestLog,
    respawn::Revival,
    stats::{Amounts, Refill, Resistances, Restat},
};
use crate::{Check, Definition, Key, RealmDef, Registry, Reloaded};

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
    faction: Key<FactionDef>,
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
    pub(super) respawn: f32,
    /// Stacks of items that it can carry.
    #[serde(default = "sixteen")]
    pub(super) bag_slots: u32,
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

    pub(super) fn kit(&self) -> Kit<'_> {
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

/// A message from the host that makes an avatar what an experiment needs, at full health. It goes
/// round the ledger, so it is not for a realm.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outfit {
    /// Its level, as far as the game has levels.
    pub level: u16,
    /// The `NAME` of each item that it wears.
    pub gear: Vec<String>,
    /// Its side, in place of its class's. One that the content lacks is hostile to all others.
    pub faction: Option<String>,
}

/// Asks rules to bring an avatar in line with the content and its holdings, in this tick.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(super) struct Review;

pub(super) fn register(registry: &mut Registry) {
    registry.content::<AvatarDef>();
    registry.component::<Review>("review");
    registry.message::<Outfit>("outfit");

    registry.on_load(|content| {
        let name = content.get(RealmDef::key()).map_or("", RealmDef::avatar);
        let missing =
            || content.error(RealmDef::key(), "avatar", format!("there is no avatar called `{name}`"));
        content.get(Key::<AvatarDef>::new(name)).map(drop).ok_or_else(missing)
    });

    // Its level and gear are in its save, which is loaded after this. So its first turn works out the rest.
    registry.on_join(|joining, bare| {
        let (content, key) = (joining.map.content(), Key::<AvatarDef>::new(joining.avatar));
        let def =
            content.get(key).ok_or_else(|| format!("there is no avatar called `{}`", joining.avatar))?;
        let identity =
            Identity::of(content, key, Some(joining.name), content.name(def.faction).unwrap_or_default());
        let body = Body { origin: Origin::Avatar(key), level: 1 }.add_to(bare).with(identity);
        let holdings = Holdings::new(joining.holdings);
        Ok(movement::add_to(body, joining.spot)
            .with(Health::new(u32::MAX))
            .with(Mana::boundless())
            .with(Stats::default())
            .with(Revival::default())
            .with(Purse::of(&holdings))
            .with(holdings)
            .with(Worn::default())
            .with(Experience::default())
            .with(QuestLog::default())
            .with(Conduct::default())
            .with(Review)
            .with(Restat))
    });

    registry.on_message::<Reloaded, &Holdings>("review_after_reload", |turn, _, _, _| {
        turn.insert(Review);
        Ok(())
    });

    registry.on_message::<Outfit, (&mut Identity, &mut Experience, &mut Holdings, &mut Worn)>(
        "be_outfitted",
        |turn, _, outfit, (mut identity, mut experience, mut holdings, mut worn)| {
            *experience = Experience::at_level(turn.map().content(), outfit.level);
            outfit.gear.iter().for_each(|item| holdings.conjure(item));
            worn.0 = outfit.gear.iter().map(|item| Key::new(item)).collect();
            if let Some(faction) = &outfit.faction {
                *identity = Identity::new(identity.kind(), identity.name(), faction);
            }
            turn.insert(Review);
            turn.insert(Restat);
            turn.insert(Refill);
            Ok(())
        },
    );
}

pub(super) fn register_review(registry: &mut Registry) {
    registry.rule::<&Review>("end_review", |turn, _| {
        turn.remove::<Review>();
        Ok(())
    });
}
