//! Reads the components and messages of rules version 1, which recordings hold in postcard.
//!
//! A struct is there as the tuple of its members, and an enum by the order of its variants. Each
//! conversion gives the layout of version 2.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use throng_kernel::Registry;
use throng_schema::{
    EntityId, Tick, decode, encode,
    movement::{Agility, Footing, Move},
};

use crate::{
    base::{
        exact_time::ExactTime,
        points::{Points, Remainder},
    },
    combat::{
        buffs::{Afflict, Dispel},
        casting::Interrupt,
        effects::{Cause, CustomEffect, Potency},
        mana::Energise,
        shove::{Blink, Push},
    },
    definitions::item::Changes,
    items::loot::Withheld,
};

/// An empty option, or an empty list.
const NONE: u8 = 0;

type Key = [u8; 8];
type Damage = (EntityId, Key, u32, bool, Cause, u32);
type Heal = (EntityId, u32, bool, Cause);
type Threaten = (EntityId, u32, u8);
type Buff = (Key, Potency, u8, Tick, Tick, u32, [Tick; 4]);
type Quest = (Key, Vec<((u8, Key), u32)>);
type Bar = (String, Tick, Tick, bool);
type Request = (Key, Option<EntityId>, Tick);
type Caster = (Tick, Vec<(Key, Tick)>, Option<EntityId>, Option<(Bar, Request, Tick, Vec3)>, Vec<Request>);

#[derive(Serialize, Deserialize)]
enum Impact<D, H, T> {
    Damage(D),
    Heal(H),
    Mana(Energise),
    Buff(Afflict),
    Dispel(Dispel),
    Interrupt(Interrupt),
    Threat(T),
    Push(Push),
    Blink(Blink),
    Custom(CustomEffect),
}

fn damage((attacker, school, amount, critical, cause, threat): Damage) -> impl Serialize {
    (attacker, school, amount, 0u32, critical, cause, Points::whole(threat))
}

fn heal((healer, amount, critical, cause): Heal) -> impl Serialize {
    (healer, amount, 0u32, critical, cause)
}

fn threaten((who, amount, manner): Threaten) -> impl Serialize {
    (who, Points::whole(amount), manner)
}

fn impact(old: Impact<Damage, Heal, Threaten>) -> impl Serialize {
    match old {
        Impact::Damage(it) => Impact::Damage(damage(it)),
        Impact::Heal(it) => Impact::Heal(heal(it)),
        Impact::Threat(it) => Impact::Threat(threaten(it)),
        Impact::Mana(it) => Impact::Mana(it),
        Impact::Buff(it) => Impact::Buff(it),
        Impact::Dispel(it) => Impact::Dispel(it),
        Impact::Interrupt(it) => Impact::Interrupt(it),
        Impact::Push(it) => Impact::Push(it),
        Impact::Blink(it) => Impact::Blink(it),
        Impact::Custom(it) => Impact::Custom(it),
    }
}

fn buff((key, potency, stacks, until, beat, shield, procs): Buff) -> impl Serialize {
    (key, potency, stacks, ExactTime::at(until), ExactTime::at(beat), shield, procs.map(ExactTime::at))
}

fn caster((global, spells, target, underway, queue): Caster) -> impl Serialize {
    let spells = each(spells, |(spell, until)| (spell, ExactTime::at(until)));
    let underway = underway.map(|(bar, request, due, place)| {
        let end = ExactTime::at(bar.2);
        (bar, (request, NONE), ExactTime::at(due), end, place, 1u8)
    });
    (ExactTime::at(global), ExactTime::ZERO, spells, target, underway, each(queue, |request| (request, NONE)))
}

fn movement((footing, speed): (Footing, f32)) -> impl Serialize {
    (footing, speed, NONE, Agility::default(), 0f32, 0u64, footing.position, 0u8, [false; 2])
}

fn conduct(chores: [Tick; 5]) -> impl Serialize {
    (chores.map(ExactTime::at), [ExactTime::ZERO; 2])
}

fn offer(offer: Result<Changes, String>) -> impl Serialize {
    offer.map_err(|reason| if reason.contains("not yours") { Withheld::NotYours } else { Withheld::Taken })
}

fn each<Old, New>(all: Vec<Old>, convert: impl Fn(Old) -> New) -> Vec<New> {
    all.into_iter().map(convert).collect()
}

fn convert<Old: DeserializeOwned, New: Serialize>(
    convert: impl Fn(Old) -> New,
) -> impl Fn(&[u8]) -> Option<Vec<u8>> {
    move |bytes| Some(encode(&convert(decode(bytes).ok()?)).to_vec())
}

/// For a struct that has only gained members at its end.
fn append(members: impl Serialize) -> impl Fn(&[u8]) -> Option<Vec<u8>> {
    move |bytes| Some([bytes, &encode(&members)].concat())
}

pub(crate) fn register(registry: &mut Registry) {
    registry.migrate_message("damage", 1, convert(damage));
    registry.migrate_message("heal", 1, convert(heal));
    registry.migrate_message("threaten", 1, convert(threaten));
    registry.migrate_message("offer", 1, convert(offer));
    registry.migrate_message("outfit", 1, append(NONE));

    for name in ["refused", "cast_refused"] {
        registry.revert_event(
            name,
            1,
            convert(|(what, reason, _code): (String, String, String)| (what, reason)),
        );
    }

    registry.migrate_component("health", 1, append([Remainder::default(); 2]));
    registry.migrate_component("worn", 1, append(NONE));
    registry.migrate_component("identity", 1, append(NONE));
    registry.migrate_component("legs", 1, append((false, NONE)));
    registry.migrate_component("stats", 1, append((NONE, false)));
    registry.migrate_component("movement", 1, convert(movement));
    let steps = |(queue, newest): (Vec<Move>, u16)| (each(queue, |step| (step, 0u8)), newest, NONE);
    registry.migrate_component("steps", 1, convert(steps));
    let quests = |active: Vec<Quest>| each(active, |quest| (quest, 0i64));
    registry.migrate_component("quests", 1, convert(quests));
    registry.migrate_component("spawner", 1, append(Remainder::default()));
    registry.migrate_component("holdings", 1, append(0u8));
    registry.migrate_component("chase", 1, append(false));
    registry.migrate_component("summoned", 1, append((None::<EntityId>, [0u64; 3], None::<EntityId>)));
    registry.migrate_component("casting", 1, convert(caster));
    registry.migrate_component("conduct", 1, convert(conduct));
    let mana = |(pool, wasted): ([u64; 4], u64)| (pool, wasted, pool[2], 1u16);
    registry.migrate_component("mana", 1, convert(mana));
    let buffs = |(all, changed): (Vec<Buff>, bool)| (each(all, buff), changed, Remainder::default());
    registry.migrate_component("buff_list", 1, convert(buffs));
    let brain = |(memory, due): (BTreeMap<String, i64>, Option<Tick>)| (memory, due.map(ExactTime::at));
    registry.migrate_component("brain", 1, convert(brain));
    let foe = |(id, threat, seen): (EntityId, u64, Tick)| (id, threat.saturating_mul(1_000_000), seen);
    registry.migrate_component("threat", 1, convert(move |foes| each(foes, foe)));
    let missile = |(flight, impacts): ((EntityId, f32, Tick, Tick), _)| (flight, each(impacts, impact));
    registry.migrate_component("missile", 1, convert(missile));
}
