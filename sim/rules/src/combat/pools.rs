//! An avatar's pools, such as rage or combo points.

use std::sync::Arc;

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Content, Key, Registry, Turn};
use throng_schema::{Audience, Tick, record};

use crate::{
    base::{health::Health, points::ONE, review::Review},
    combat::{creature::Body, damage::Damage, deed::Deed, fighting::Combat},
    definitions::{class::AvatarDef, pool::PoolDef, spell::SpellDef, stats::thousandths},
};

/// Seconds from one change by regeneration or decay to the next.
const PULSE_SECONDS: f32 = 0.25;
/// The most that `consumes` multiplies by.
const MOST_CONSUMED: i64 = 100;

#[derive(Clone, Serialize, Deserialize)]
struct Pool {
    name: Arc<str>,
    /// In thousandths of a point.
    value: i64,
}

record! {
    #[derive(PartialEq, Serialize)]
    struct Shown { pool: Arc<str>, points: u32 }
}

/// The points that an avatar has of each pool of its class.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub struct Pools {
    all: Vec<Pool>,
    /// The tick up to which they have gained and lost, once it has had a turn.
    since: Option<Tick>,
}

impl Pools {
    fn of(content: &Content, class: &AvatarDef) -> Option<Self> {
        let pool = |&key| {
            Some(Pool {
                name: content.name(key)?.into(),
                value: i64::from(content.get::<PoolDef>(key)?.start) * ONE,
            })
        };
        (!class.pools.is_empty())
            .then(|| Self { all: class.pools.iter().filter_map(pool).collect(), since: None })
    }

    /// Whole points of the pool of that `NAME`.
    pub fn points(&self, pool: &str) -> u32 {
        self.held(Key::new(pool)) as u32
    }

    fn held(&self, key: Key<PoolDef>) -> i64 {
        self.all.iter().find(|pool| Key::new(&pool.name) == key).map_or(0, |pool| pool.value / ONE)
    }

    /// Adds to each pool the thousandths that `change` gives for it.
    fn change(&mut self, content: &Content, change: impl Fn(Key<PoolDef>, &PoolDef) -> i64) {
        for Pool { name, value } in &mut self.all {
            let key = Key::new(name);
            if let Some(def) = content.get::<PoolDef>(key) {
                *value = value.saturating_add(change(key, def)).clamp(0, i64::from(def.max) * ONE);
            }
        }
    }

    pub(crate) fn afford(pools: Option<&Self>, spell: &SpellDef) -> bool {
        let mut costs =
            spell.costs.iter().map(|(&key, &points)| (key, points)).chain(spell.consumes.map(|key| (key, 1)));
        costs.all(|(key, points)| pools.is_some_and(|pools| pools.held(key) >= points.into()))
    }

    /// Returns what the spell's amounts are multiplied by.
    pub(crate) fn pay(&mut self, content: &Content, spell: &SpellDef) -> u8 {
        let consumed = spell.consumes.map_or(1, |key| self.held(key).clamp(1, MOST_CONSUMED));
        self.change(content, |key, _| match spell.consumes {
            Some(consumed) if consumed == key => i64::MIN,
            _ => -i64::from(spell.costs.get(&key).copied().unwrap_or(0)) * ONE,
        });
        consumed as u8
    }

    pub(crate) fn hit(&mut self, content: &Content) {
        self.change(content, |_, def| i64::from(def.on_hit) * ONE);
    }

    fn take_values(&mut self, old: Vec<Pool>) {
        for pool in &mut self.all {
            pool.value =
                old.iter().find(|old| old.name == pool.name).map_or(pool.value, |old| old.value.max(0));
        }
    }

    fn flow(&mut self, turn: &mut Turn<'_>, combat: &Combat) {
        let (map, now) = (turn.map(), turn.tick());
        let since = self.since.replace(now).unwrap_or(now);
        // Differences of what has flowed since tick 0 lose no remainder.
        let flowed = |rate: f64, from: Tick| {
            let by =
                |tick: Tick| i128::from(thousandths(rate)) * i128::from(tick) / i128::from(map.tick_hz());
            (by(now) - by(from.min(now))).min(i64::MAX.into()) as i64
        };
        self.change(map.content(), |_, def| {
            flowed(def.regeneration, since) - flowed(def.decay, since.max(combat.calm_at))
        });
    }

    /// The tick of its next turn, unless nothing will change.
    fn due(&self, turn: &Turn<'_>, combat: &Combat) -> Option<Tick> {
        let (map, now) = (turn.map(), turn.tick());
        let moves = self.all.iter().any(|pool| {
            map.content().get::<PoolDef>(Key::new(&pool.name)).is_some_and(|def| {
                let rises = def.regeneration > if combat.is_fighting(now) { 0.0 } else { def.decay };
                rises && pool.value < i64::from(def.max) * ONE
                    || def.decay > def.regeneration && pool.value > 0
            })
        });
        moves.then(|| now + map.ticks(PULSE_SECONDS))
    }
}

/// This comes before casting.
pub(crate) fn register(registry: &mut Registry) {
    registry.content::<PoolDef>();
    registry
        .component::<Pools>("pools")
        .field("points", Audience::Owner, |pools| {
            Vec::from_iter(
                pools.all.iter().map(|it| Shown { pool: it.name.clone(), points: (it.value / ONE) as u32 }),
            )
        })
        .transient()
        .saved(|pools| pools.all.clone(), Pools::take_values);
    registry.on_join(|joining, avatar| {
        let content = joining.map.content();
        let pools = content.get(Key::new(joining.avatar)).and_then(|class| Pools::of(content, class));
        Ok(pools.into_iter().fold(avatar, |avatar, pools| avatar.with(pools)))
    });

    registry.rule::<(&Review, &Body, Option<&Pools>)>("follow_pools", |turn, (_, body, old)| {
        let content = turn.map().content();
        match body.class(content).map(|class| Pools::of(content, class)) {
            Some(Some(mut pools)) => {
                pools.since = old.and_then(|old| old.since);
                pools.take_values(old.map(|old| old.all.clone()).unwrap_or_default());
                turn.insert(pools);
            }
            Some(None) if old.is_some() => turn.remove::<Pools>(),
            _ => {}
        }
        Ok(())
    });
    registry.rule::<(&mut Pools, &Combat, &Health)>("fill_pools", |turn, (mut pools, combat, health)| {
        pools.flow(turn, combat);
        if !health.is_alive() {
            pools.change(turn.map().content(), |_, _| i64::MIN);
            pools.change(turn.map().content(), |_, def| i64::from(def.start) * ONE);
        }
        Ok(())
    });
    registry.on_message::<Damage, &mut Pools>("gain_from_blow", |turn, _, damage, mut pools| {
        if damage.attacker != turn.id() {
            pools.change(turn.map().content(), |_, def| i64::from(def.on_struck) * ONE);
        }
        Ok(())
    });
    registry.on_message::<Deed, &mut Pools>("gain_points", |turn, _, deed, mut pools| {
        if let Deed::Gain(pool, points) = deed {
            pools
                .change(turn.map().content(), |key, _| if key == pool { i64::from(points) * ONE } else { 0 });
        }
        Ok(())
    });
}

/// And this after it.
pub(crate) fn register_waking(registry: &mut Registry) {
    registry.rule::<(&Pools, &Combat)>("watch_pools", |turn, (pools, combat)| {
        pools.due(turn, combat).into_iter().for_each(|due| turn.wake_at(due));
        Ok(())
    });
}
