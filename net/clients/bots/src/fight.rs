//! A bot's view of its fight, for its class's priority list.

use glam::Vec3;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use throng_client::{Entity, Replica, Session};
use throng_schema::priority::{Fact, View, Who};
use throng_schema::{EntityId, Schema, Tick};
use throng_tactics::{Book, Hazard};
use throng_terrain::{Spot, Terrain};

use super::atlas::Atlas;

/// The height at which the server tries sight.
pub(super) const CHEST: Vec3 = Vec3::new(0.0, 1.2, 0.0);

/// What the client knows at one tick.
#[derive(Clone, Copy)]
pub(super) struct Senses<'a> {
    schema: &'a Schema,
    pub(super) replica: &'a Replica,
    pub(super) terrain: &'a Terrain,
    pub(super) map: &'a str,
    pub(super) me: &'a Entity,
    pub(super) here: Spot,
    pub(super) now: Tick,
    pub(super) tick_hz: u16,
}

impl<'a> Senses<'a> {
    pub(super) fn of(session: &'a Session) -> Option<Self> {
        let stay = session.stay()?;
        let (replica, scene) = (stay.replica(), stay.scene());
        Some(Self {
            schema: session.schema()?,
            replica,
            terrain: stay.terrain()?,
            map: &scene.map,
            me: replica.entity(stay.avatar())?,
            here: stay.prediction()?.spot(),
            now: replica.tick()?.into(),
            tick_hz: scene.tick_hz,
        })
    }

    pub(super) fn own<T: DeserializeOwned>(&self, field: &str) -> Option<T> {
        self.replica.own(self.schema.field(field)?)
    }

    pub(super) fn get<T: DeserializeOwned>(&self, entity: &Entity, field: &str) -> Option<T> {
        entity.get(self.schema.field(field)?)
    }

    /// In percent; zero for the dead, and for what never lived.
    pub(super) fn health(&self, entity: &Entity) -> f32 {
        let [current, max] =
            ["health.current", "health.max"].map(|field| self.get::<u32>(entity, field).unwrap_or(0));
        100.0 * current as f32 / max.max(1) as f32
    }

    pub(super) fn mana(&self) -> Option<(u64, u64)> {
        let (value, max, rate, since): (u64, u64, u64, Tick) = self.own("mana.pool")?;
        Some((value.saturating_add(rate.saturating_mul(self.now.saturating_sub(since))).min(max), max))
    }

    pub(super) fn points(&self, pool: &str) -> u32 {
        let pools: Vec<(String, u32)> = self.own("pools.points").unwrap_or_default();
        pools.into_iter().find(|held| held.0 == pool).map_or(0, |held| held.1)
    }

    /// Its stacks, and its last tick.
    pub(super) fn buff(&self, entity: &Entity, name: &str) -> Option<(u8, Tick)> {
        let buffs: Vec<(String, u8, Tick)> = self.get(entity, "buffs.shown")?;
        buffs.into_iter().find(|buff| buff.0 == name).map(|buff| (buff.1, buff.2))
    }

    pub(super) fn is_casting(&self, entity: &Entity) -> bool {
        self.get::<Option<(String, Tick, Tick, bool)>>(entity, "casting.bar").flatten().is_some()
    }

    pub(super) fn distance(&self, entity: &Entity) -> f32 {
        if entity.id() == self.me.id() { 0.0 } else { entity.pose().position.distance(self.here.position) }
    }

    pub(super) fn reaches(&self, entity: &Entity, range: f32) -> bool {
        self.distance(entity) <= range
            && self.terrain.visible(self.here.position + CHEST, entity.pose().position + CHEST)
    }

    pub(super) fn is_ours(&self, entity: &Entity) -> bool {
        self.get::<String>(entity, "identity.faction") == self.own("identity.faction")
    }

    /// Those in view that are not its own side's.
    pub(super) fn hazards(self, book: &'a Book) -> impl Iterator<Item = Hazard<'a>> {
        self.replica.entities().filter_map(move |entity| {
            book.hazard(&self.get::<String>(entity, "identity.kind")?, entity.pose())
                .filter(|_| !self.is_ours(entity))
        })
    }

    pub(super) fn nearest(&self, is_it: impl Fn(&Entity) -> bool) -> Option<&'a Entity> {
        let all = self.replica.entities().filter(|entity| is_it(entity));
        all.min_by_key(|entity| (self.distance(entity).to_bits(), entity.id()))
    }
}

/// The event `cooldowns`.
#[derive(Default, Deserialize)]
pub(super) struct Cooldowns {
    global: Tick,
    spells: Vec<(String, Tick)>,
}

impl Cooldowns {
    fn until(&self, spell: &str) -> Tick {
        self.spells.iter().find(|cooling| cooling.0 == spell).map_or(0, |cooling| cooling.1)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Fight<'a> {
    pub(super) senses: Senses<'a>,
    pub(super) atlas: &'a Atlas,
    pub(super) cooldowns: &'a Cooldowns,
    pub(super) target: &'a Entity,
    pub(super) ally: &'a Entity,
    pub(super) foes: &'a [EntityId],
    pub(super) began: Tick,
}

impl Fight<'_> {
    pub(super) fn who(&self, who: Who) -> &Entity {
        match who {
            Who::Target => self.target,
            Who::Ally => self.ally,
            _ => self.senses.me,
        }
    }

    fn find(&self, fact: &Fact) -> Option<f32> {
        let senses = &self.senses;
        let seconds = |from: Tick, to: Tick| to.saturating_sub(from) as f32 / f32::from(senses.tick_hz);
        let buff = |who, name: &str| senses.buff(self.who(who), name);
        Some(match fact {
            Fact::Health(who) => senses.health(self.who(*who)),
            Fact::Mana => senses.mana().map(|(value, max)| 100.0 * value as f32 / max as f32)?,
            Fact::Pool(name) => senses.points(name) as f32,
            Fact::Distance(who) => senses.distance(self.who(*who)),
            Fact::Casting(who) => f32::from(senses.is_casting(self.who(*who))),
            Fact::Stacks(who, name) => buff(*who, name)?.0.into(),
            Fact::Remaining(who, name) => seconds(senses.now, buff(*who, name)?.1),
            Fact::Cooldown(name) => seconds(senses.now, self.cooldowns.until(name)),
            Fact::Enemies(metres) => {
                let foes = self.foes.iter().filter_map(|&foe| senses.replica.entity(foe));
                foes.filter(|foe| senses.distance(foe) <= *metres).count() as f32
            }
            Fact::Time => seconds(self.began, senses.now),
            _ => return None,
        })
    }
}

impl View for Fight<'_> {
    fn fact(&self, fact: &Fact) -> f32 {
        self.find(fact).unwrap_or(0.0)
    }

    fn can_cast(&self, name: &str, on: Who) -> bool {
        let senses = &self.senses;
        self.atlas.book.spell(name).is_some_and(|spell| {
            let global = if spell.ignores_global_cooldown { 0 } else { self.cooldowns.global };
            let reaches = match (spell.target.as_deref(), &spell.area) {
                (Some("self"), Some(area)) if area.is_hostile() => senses.reaches(self.target, area.radius),
                (Some("self"), _) => true,
                _ => senses.reaches(self.who(on), spell.range),
            };
            reaches
                && self.cooldowns.until(name).max(global) <= senses.now + 1
                && senses.mana().map_or(0, |mana| mana.0) >= spell.cost * 1000
                && spell.costs.iter().all(|(pool, &points)| senses.points(pool) >= points)
                && spell.consumes.iter().all(|pool| senses.points(pool) > 0)
                && spell.requires.iter().all(|buff| senses.buff(senses.me, buff).is_some())
                && senses.own("body.level") >= Some(spell.level)
        })
    }
}
