//! Stats. They are always worked out afresh from the body, its gear and its buffs, and never adjusted,
//! so no order of adding and removing modifiers can leave a trace.

use std::collections::BTreeMap;

use bevy_ecs::{component::Component, query::Has};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use throng_schema::{Audience, EntityId, record};

use super::{
    Health, Mana, School,
    buffs::Buffs,
    conduct::Refreshed,
    creature::Body,
    equipment::Worn,
    limits::SHOWN_RESISTANCES,
    movement::Movement,
    regeneration::{self, Wounded},
};
use crate::{Check, Content, Key, Registry, Turn, limits::SPEED};

/// Stats are whole thousandths.
pub(super) const ONE: i64 = 1000;
pub(super) const HUNDRED: i64 = 100 * ONE;
const MOST: i64 = u32::MAX as i64 * ONE;

macro_rules! stats {
    ($($(#[doc = $doc:literal])* $stat:ident $field:ident,)*) => {
        /// A number that gear and buffs can change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Stat { $($(#[doc = $doc])* $stat,)* }

        const NAMES: [&str; COUNT] = [$(stringify!($field),)*];
        const COUNT: usize = [$(Stat::$stat,)*].len();

        /// An amount for each stat.
        #[derive(Debug, Default, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub(super) struct Amounts { $($(#[doc = $doc])* $field: f64,)* }

        impl Amounts {
            fn each(&self) -> [f64; COUNT] {
                [$(self.$field,)*]
            }
        }

        record! {
            /// The event `stats`, in thousandths.
            #[derive(Serialize)]
            struct Shown { $($field: i64,)* resistances: Vec<Resistance> }
        }

        impl Shown {
            fn new([$($field,)*]: [i64; COUNT], resistances: Vec<Resistance>) -> Self {
                Self { $($field,)* resistances }
            }
        }
    };
}

record! {
    #[derive(Serialize)]
    struct Resistance { school: String, percent: i32 }
}

stats! {
    /// The most hit points.
    Health health,
    /// The most mana.
    Mana mana,
    /// Metres a second.
    Speed speed,
    /// Adds to damage, healing and shields, by each one's own share of it.
    Power power,
    /// Lessens damage of the schools that are `armoured`.
    Armour armour,
    /// The chance of a critical hit or heal, in percent.
    Critical critical,
    /// Percent by which cast times and the global cooldown pass faster.
    Haste haste,
    /// Hit points a second that an avatar regains outside a fight.
    Regeneration regeneration,
    /// Mana a second.
    ManaRegeneration mana_regeneration,
    /// Percent of its damage that it deals. It starts at 100.
    DamageDone damage_done,
    /// Percent of damage that it takes. It starts at 100.
    DamageTaken damage_taken,
    /// Percent of healing that it takes. It starts at 100.
    HealingTaken healing_taken,
}

pub(super) fn thousandths(amount: f64) -> i64 {
    (amount * ONE as f64).round() as i64
}

impl Amounts {
    pub(super) fn check(&self, check: &mut Check<'_>, field: &str) {
        for (name, amount) in NAMES.iter().zip(self.each()).filter(|(_, amount)| *amount != 0.0) {
            check.range(&format!("{field}.{name}"), amount, -1e9..=1e9);
        }
    }
}

/// Percent of each school's damage that is not taken.
pub(super) type Resistances = BTreeMap<Key<School>, i32>;

pub(super) fn check_resistances(check: &mut Check<'_>, resistances: &Resistances) {
    for (&school, &percent) in resistances {
        check.refers("resistances", school);
        check.range("resistances", percent, -1000..=100);
    }
}

/// What an item or a buff does to stats.
pub(super) struct Modifiers<'a> {
    pub(super) add: &'a Amounts,
    pub(super) percent: &'a Amounts,
    pub(super) resistances: &'a Resistances,
}

impl Modifiers<'_> {
    pub(super) fn check(&self, check: &mut Check<'_>) {
        self.add.check(check, "add");
        self.percent.check(check, "percent");
        check_resistances(check, self.resistances);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.resistances.is_empty() && self.add.each() == [0.0; COUNT] && self.percent.each() == [0.0; COUNT]
    }
}

/// Sums of modifiers.
#[derive(Default)]
struct Sum {
    add: [i64; COUNT],
    percent: [i64; COUNT],
    resistances: BTreeMap<Key<School>, i64>,
}

impl Sum {
    fn take(&mut self, modifiers: &Modifiers<'_>, times: i64, join: fn(i64, i64) -> i64) {
        for (sums, amounts) in [(&mut self.add, modifiers.add), (&mut self.percent, modifiers.percent)] {
            sums.iter_mut()
                .zip(amounts.each())
                .for_each(|(sum, it)| *sum = join(*sum, thousandths(it) * times));
        }
        for (&school, &percent) in modifiers.resistances {
            let sum = self.resistances.entry(school).or_default();
            *sum = join(*sum, i64::from(percent) * times);
        }
    }
}

fn plus(a: i64, b: i64) -> i64 {
    a + b
}

fn stronger(a: i64, b: i64) -> i64 {
    std::cmp::max_by_key(a, b, |amount| (amount.abs(), *amount))
}

/// An entity's stats, with all modifiers.
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stats {
    values: [i64; COUNT],
    resistances: SmallVec<[(Key<School>, i32); 2]>,
    pub(super) stunned: bool,
    pub(super) rooted: bool,
    pub(super) taunter: Option<EntityId>,
}

impl Stats {
    /// A stat in thousandths. It is never negative.
    pub fn thousandths(&self, stat: Stat) -> i64 {
        self.values[stat as usize]
    }

    /// Whether it can neither move nor cast.
    pub fn is_stunned(&self) -> bool {
        self.stunned
    }

    /// Metres a second: zero while it is rooted or stunned.
    pub fn speed(&self) -> f32 {
        if self.stunned || self.rooted {
            0.0
        } else {
            (self.thousandths(Stat::Speed) as f32 / ONE as f32).min(SPEED)
        }
    }

    pub(super) fn most_health(&self) -> u32 {
        (self.thousandths(Stat::Health) / ONE).max(1) as u32
    }

    pub(super) fn resistance(&self, school: Key<School>) -> i32 {
        self.resistances.iter().find(|known| known.0 == school).map_or(0, |known| known.1)
    }

    fn show(&self, turn: &mut Turn<'_>) {
        let content = turn.map().content();
        let resistances = self.resistances.iter().filter(|it| it.1 != 0).take(SHOWN_RESISTANCES);
        let resistances = resistances.filter_map(|&(school, percent)| {
            Some(Resistance { school: content.name(school)?.into(), percent })
        });
        turn.emit(&Shown::new(self.values, resistances.collect()), None);
    }

    /// `None` if a reload has taken its kind away.
    pub(super) fn of(content: &Content, body: &Body, worn: Option<&Worn>, buffs: &Buffs) -> Option<Self> {
        let (kit, mut stats, mut own) = (body.kit(content)?, Self::default(), Sum::default());
        let (none, no_resistances) = (Amounts::default(), Resistances::new());
        own.take(&Modifiers { add: kit.stats, percent: &none, resistances: kit.resistances }, 1, plus);
        let growth =
            Modifiers { add: kit.per_level.unwrap_or(&none), percent: &none, resistances: &no_resistances };
        own.take(&growth, i64::from(body.level()) - 1, plus);
        own.add[Stat::Health as usize] += i64::from(kit.health) * ONE;
        own.add[Stat::Mana as usize] += i64::from(kit.mana) * ONE;
        own.add[Stat::Speed as usize] += thousandths(kit.speed.into());
        for stat in [Stat::DamageDone, Stat::DamageTaken, Stat::HealingTaken] {
            own.add[stat as usize] += HUNDRED;
        }
        worn.iter().flat_map(|worn| worn.defs(content)).for_each(|item| own.take(&item.modifiers(), 1, plus));

        let mut groups: BTreeMap<&str, Sum> = BTreeMap::new();
        for (buff, def) in buffs.defs(content) {
            match &def.group {
                Some(group) => {
                    groups.entry(group).or_default().take(&def.modifiers(), buff.stacks.into(), stronger)
                }
                None => own.take(&def.modifiers(), buff.stacks.into(), plus),
            }
            stats.stunned |= def.stun;
            stats.rooted |= def.root;
            stats.taunter = def.taunt.then_some(buff.potency.source).or(stats.taunter);
        }
        for group in groups.into_values() {
            own.add.iter_mut().zip(group.add).for_each(|(sum, amount)| *sum += amount);
            own.percent.iter_mut().zip(group.percent).for_each(|(sum, amount)| *sum += amount);
            group
                .resistances
                .into_iter()
                .for_each(|(school, it)| *own.resistances.entry(school).or_default() += it);
        }
        // Each factor stops at zero, or two penalties would make a gain.
        stats.values = std::array::from_fn(|stat| {
            let scaled = i128::from(own.add[stat].max(0)) * i128::from((HUNDRED + own.percent[stat]).max(0));
            (scaled / i128::from(HUNDRED)).min(MOST.into()) as i64
        });
        stats.resistances = own
            .resistances
            .into_iter()
            .map(|(school, percent)| (school, percent.clamp(-1000, 100) as i32))
            .collect();
        Some(stats)
    }
}

/// Asks for the stats to be worked out again in this tick.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(super) struct Restat;

/// Asks for full health and mana in this tick, after the stats.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(super) struct Refill;

pub(super) fn register(registry: &mut Registry) {
    registry.component::<Stats>("stats");
    registry.component::<Restat>("restat");
    registry.component::<Refill>("refill");
    registry.event::<Shown>("stats", Audience::Owner);

    registry.on_message::<Refreshed, &Stats>("show_stats", |turn, _, _, stats| {
        stats.show(turn);
        Ok(())
    });

    type Sources<'a> = (&'a Restat, &'a Body, Option<&'a Worn>, &'a Buffs);
    type Pools<'a> = (&'a mut Health, Option<&'a mut Mana>, Option<&'a mut Movement>, Has<Wounded>);
    registry.rule::<(Sources, &mut Stats, Pools)>(
        "restat",
        |turn, ((_, body, worn, buffs), mut stats, (mut health, mana, movement, wounded))| {
            turn.remove::<Restat>();
            let Some(new) = Stats::of(turn.map().content(), body, worn, buffs) else { return Ok(()) };
            if body.is_avatar() && (&new.values, &new.resistances) != (&stats.values, &stats.resistances) {
                new.show(turn);
            }
            *stats = new;
            health.resize(stats.most_health());
            if let Some(mut movement) = movement {
                movement.speed = stats.speed();
                if !wounded {
                    regeneration::begin(turn, &health, &stats);
                }
            }
            Mana::follow(turn, mana.map(|mana| mana.into_inner()), &stats);
            Ok(())
        },
    );

    registry.rule::<(&Refill, &mut Health, Option<&mut Mana>)>("refill", |turn, (_, mut health, mana)| {
        turn.remove::<Refill>();
        health.set(u32::MAX);
        mana.into_iter().for_each(|mut mana| mana.refill(turn.tick()));
        Ok(())
    });
}
