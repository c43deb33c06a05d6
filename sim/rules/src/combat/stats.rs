//! Stats. They are always worked out afresh from the body, its gear and its buffs, and never adjusted,
//! so no order of adding and removing modifiers can leave a trace.

use std::collections::BTreeMap;

use bevy_ecs::{component::Component, query::Has};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use throng_kernel::{Content, Key, Registry, Turn, limits::SPEED};
use throng_schema::{Audience, EntityId, record};

use crate::{
    base::{
        conduct::Refreshed,
        health::Health,
        identity::Identity,
        labels::Concealment,
        limits::SHOWN_RESISTANCES,
        points::{HUNDRED, ONE},
    },
    combat::{
        buffs::Buffs,
        creature::Body,
        mana::Mana,
        regeneration::{self, Wounded},
        talents::Talents,
        worn::Worn,
    },
    definitions::{
        attribute::{AttributeDef, Attributes},
        school::School,
        stats::{Amounts, COUNT, Modifiers, Resistance, Resistances, Shown, Stat, thousandths},
    },
    movement::walking::Movement,
};

const MOST: i64 = u32::MAX as i64 * ONE;

record! {
    #[derive(Serialize)]
    struct Attribute { attribute: String, value: i64 }
}

record! {
    #[derive(Serialize)]
    struct ShownAttributes { attributes: Vec<Attribute> }
}

/// Sums of modifiers.
#[derive(Default)]
struct Sum {
    add: [i64; COUNT],
    percent: [i64; COUNT],
    resistances: BTreeMap<Key<School>, i64>,
    attributes: BTreeMap<Key<AttributeDef>, i64>,
}

impl Sum {
    fn take(&mut self, modifiers: &Modifiers<'_>, times: i64, join: fn(i64, i64) -> i64) {
        self.take_percent(modifiers, 100 * times, join);
    }

    fn take_percent(&mut self, modifiers: &Modifiers<'_>, share: i64, join: fn(i64, i64) -> i64) {
        for (sums, amounts) in [(&mut self.add, modifiers.add), (&mut self.percent, modifiers.percent)] {
            sums.iter_mut()
                .zip(amounts.each())
                .for_each(|(sum, it)| *sum = join(*sum, thousandths(it) * share / 100));
        }
        for (&school, &percent) in modifiers.resistances {
            let sum = self.resistances.entry(school).or_default();
            *sum = join(*sum, i64::from(percent) * share / 100);
        }
        for (&attribute, &points) in modifiers.attributes {
            let sum = self.attributes.entry(attribute).or_default();
            *sum = join(*sum, thousandths(points) * share / 100);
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
    pub(crate) stunned: bool,
    pub(crate) rooted: bool,
    pub(crate) taunter: Option<EntityId>,
    /// In thousandths.
    attributes: Vec<(Key<AttributeDef>, i64)>,
    pub(crate) breathes_water: bool,
}

impl Stats {
    /// A stat in thousandths. It is never negative.
    pub fn thousandths(&self, stat: Stat) -> i64 {
        self.values[stat as usize]
    }

    /// The attribute of that `NAME`, in thousandths. It is never negative.
    pub fn attribute(&self, name: &str) -> i64 {
        self.attributes.iter().find(|known| known.0 == Key::new(name)).map_or(0, |known| known.1)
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

    pub(crate) fn most_health(&self) -> u32 {
        (self.thousandths(Stat::Health) / ONE).max(1) as u32
    }

    /// The percent of a school's damage that it does not take.
    pub fn resistance(&self, school: Key<School>) -> i32 {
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

    fn show_attributes(&self, turn: &mut Turn<'_>) {
        let content = turn.map().content();
        let all = self
            .attributes
            .iter()
            .filter_map(|&(key, value)| Some(Attribute { attribute: content.name(key)?.into(), value }));
        turn.emit(&ShownAttributes { attributes: all.collect() }, None);
    }

    /// `None` if a reload has taken its kind away.
    pub(crate) fn of(
        content: &Content,
        body: &Body,
        (worn, talents): (Option<&Worn>, Option<&Talents>),
        buffs: &Buffs,
    ) -> Option<Self> {
        let (kit, mut stats, mut own) = (body.kit(content)?, Self::default(), Sum::default());
        let (none, no_resistances, no_attributes) =
            (Amounts::default(), Resistances::new(), Attributes::new());
        let (add, resistances, attributes) = (kit.stats, kit.resistances, kit.attributes);
        own.take(&Modifiers { add, percent: &none, resistances, attributes }, 1, plus);
        let (add, attributes) =
            (kit.per_level.unwrap_or(&none), kit.attributes_per_level.unwrap_or(&no_attributes));
        let growth = Modifiers { add, percent: &none, resistances: &no_resistances, attributes };
        own.take(&growth, i64::from(body.level()) - 1, plus);
        own.add[Stat::Health as usize] += i64::from(kit.health) * ONE;
        own.add[Stat::Mana as usize] += i64::from(kit.mana) * ONE;
        own.add[Stat::Speed as usize] += thousandths(kit.speed.into());
        for stat in [Stat::DamageDone, Stat::DamageTaken, Stat::HealingTaken] {
            own.add[stat as usize] += HUNDRED;
        }
        if let Some(worn) = worn {
            worn.modifiers(content, |modifiers, percent| own.take_percent(&modifiers, percent, plus));
        }
        for (talent, ranks) in talents.iter().flat_map(|talents| talents.defs(content)) {
            own.take(&talent.modifiers(), ranks.into(), plus);
        }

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
            stats.breathes_water |= def.breathes_water;
            stats.taunter = def.taunt.then_some(buff.potency.source).or(stats.taunter);
        }
        for group in groups.into_values() {
            own.add.iter_mut().zip(group.add).for_each(|(sum, amount)| *sum += amount);
            own.percent.iter_mut().zip(group.percent).for_each(|(sum, amount)| *sum += amount);
            group
                .resistances
                .into_iter()
                .for_each(|(school, it)| *own.resistances.entry(school).or_default() += it);
            group.attributes.into_iter().for_each(|(key, it)| *own.attributes.entry(key).or_default() += it);
        }
        stats.attributes =
            own.attributes.into_iter().map(|(key, points)| (key, points.clamp(0, MOST))).collect();
        for (def, points) in
            stats.attributes.iter().filter_map(|&(key, points)| Some((content.get(key)?, points)))
        {
            for (sum, each) in own.add.iter_mut().zip(def.gives.each()) {
                let given = i128::from(thousandths(each)) * i128::from(points) / i128::from(ONE);
                *sum += given.clamp((-MOST).into(), MOST.into()) as i64;
            }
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

fn concealment(content: &Content, buffs: &Buffs) -> Concealment {
    buffs.defs(content).fold(Concealment::default(), |all, (_, def)| Concealment {
        stealth: all.stealth.into_iter().chain(def.stealth).reduce(f32::min),
        detection: all.detection + def.detection,
        is_invisible: all.is_invisible || def.invisible,
        sees_invisible: all.sees_invisible || def.sees_invisible,
    })
}

fn follow_agility(turn: &Turn<'_>, movement: &mut Movement, body: &Body, buffs: &Buffs) {
    let (content, flew) = (turn.map().content(), movement.agility.flies);
    if let Some(class) = body.class(content) {
        (movement.agility.jump, movement.agility.dodge, movement.dodge_cooldown) =
            (class.jump, class.dodge, class.dodge_cooldown);
    }
    movement.agility.flies = turn.map().has_sky() && buffs.defs(content).any(|(_, def)| def.flight);
    movement.is_dislodged |= flew && !movement.agility.flies;
}

/// Asks for the stats to be worked out again in this tick.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(crate) struct Restat;

/// Asks for full health and mana in this tick, after the stats.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(crate) struct Refill;

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Stats>("stats");
    registry.component::<Restat>("restat");
    registry.component::<Refill>("refill");
    registry.event::<Shown>("stats", Audience::Owner);
    registry.content::<AttributeDef>();
    registry.event::<ShownAttributes>("attributes", Audience::Owner);

    registry.on_message::<Refreshed, &Stats>("show_stats", |turn, _, _, stats| {
        stats.show(turn);
        if !stats.attributes.is_empty() {
            stats.show_attributes(turn);
        }
        Ok(())
    });

    type Sources<'a> = (&'a Restat, &'a Body, (Option<&'a Worn>, Option<&'a Talents>), &'a Buffs);
    type Pools<'a> = (&'a mut Health, Option<&'a mut Mana>, Option<&'a mut Movement>, Has<Wounded>);
    registry.rule::<(Sources, &mut Stats, Pools, &mut Identity)>(
        "restat",
        |turn, ((_, body, gear, buffs), mut stats, (mut health, mana, movement, wounded), mut identity)| {
            turn.remove::<Restat>();
            let Some(new) = Stats::of(turn.map().content(), body, gear, buffs) else { return Ok(()) };
            if body.is_avatar() && (&new.values, &new.resistances) != (&stats.values, &stats.resistances) {
                new.show(turn);
            }
            if body.is_avatar() && new.attributes != stats.attributes {
                new.show_attributes(turn);
            }
            *stats = new;
            let concealment = concealment(turn.map().content(), buffs);
            if identity.labels().map(|labels| labels.concealment).unwrap_or_default() != concealment {
                identity.relabel(turn, |labels| labels.concealment = concealment);
            }
            health.resize(stats.most_health());
            if let Some(mut movement) = movement {
                movement.speed = stats.speed();
                follow_agility(turn, &mut movement, body, buffs);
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
