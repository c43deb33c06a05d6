//! Buffs on their bearer: applying, stacking, pulsing, dispelling and ending.

use std::sync::Arc;

use bevy_ecs::{component::Component, query::Has};
use serde::{Deserialize, Serialize};
use throng_kernel::{Content, Key, Map, Outcome, Registry, Turn};
use throng_schema::{Audience, Delivery, EntityId, Tick, record};

use crate::{
    base::{
        exact_time::{ExactTime, Throttle},
        health::Health,
        limits::{BUFFS, PROCS, SHOWN_BUFF_BYTES},
        points::Remainder,
        review::Review,
    },
    combat::{
        creature::Body,
        deed::Deed,
        effects::{Blow, Cause, Potency},
        stats::Restat,
    },
    definitions::buff::{BuffDef, Ending, Refresh},
    movement::walking::Movement,
};

/// The message "take this buff".
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Afflict {
    pub(crate) buff: Key<BuffDef>,
    pub(crate) potency: Potency,
}

/// The message "lose some buffs".
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Dispel {
    pub(crate) harmful: bool,
    pub(crate) count: u8,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Buff {
    pub(crate) key: Key<BuffDef>,
    pub(crate) potency: Potency,
    pub(crate) stacks: u8,
    /// Zero once something has ended it early.
    until: ExactTime,
    /// Its last pulse, or its start.
    beat: ExactTime,
    shield: u32,
    pub(crate) proc_cooldowns: [Throttle; PROCS],
}

impl Buff {
    fn end(&mut self) {
        self.until = ExactTime::ZERO;
    }

    /// Without its source, whose id means nothing in another stay.
    fn shifted(&self, shift: impl Fn(ExactTime) -> ExactTime) -> Self {
        let proc_cooldowns =
            self.proc_cooldowns.map(|it| Throttle::until(shift(ExactTime::at(it.ready_at())).tick()));
        let (until, beat, mut potency) = (shift(self.until), shift(self.beat), self.potency);
        potency.source = NOBODY;
        Self { until, beat, proc_cooldowns, potency, ..*self }
    }

    fn was_ended(&self) -> bool {
        self.until == ExactTime::ZERO
    }

    /// The tick of its next pulse, if that is within its time.
    fn next_pulse(&self, period: ExactTime) -> Option<Tick> {
        Some(self.beat + period).filter(|&pulse| pulse <= self.until).map(ExactTime::tick)
    }
}

/// The source of a buff that has just been loaded.
const NOBODY: EntityId = EntityId::from_bits(0);
/// What a save calls the moment at which it was made. No period reaches further back.
const SAVED_AT: ExactTime = ExactTime::at(1 << 26);

#[derive(Serialize, Deserialize)]
struct Saved {
    buffs: Vec<Buff>,
}

record! {
    #[derive(Deserialize)]
    struct Cancel { buff: String }
}

/// Oldest first.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Buffs {
    all: Vec<Buff>,
    /// In this tick.
    changed: bool,
    shield_remainder: Remainder,
}

impl Buffs {
    pub(crate) fn defs<'a>(&'a self, content: &'a Content) -> impl Iterator<Item = (&'a Buff, &'a BuffDef)> {
        self.all.iter().filter_map(|buff| Some((buff, content.get(buff.key)?)))
    }

    pub(crate) fn running(&mut self, now: Tick) -> impl Iterator<Item = &mut Buff> {
        self.all.iter_mut().filter(move |buff| buff.until.tick() > now)
    }

    pub(crate) fn has(&self, key: Key<BuffDef>) -> bool {
        self.all.iter().any(|buff| buff.key == key && !buff.was_ended())
    }

    /// Returns whether any has ended. It is gone once the buffs next pass.
    fn end_where(&mut self, content: &Content, goes: impl Fn(&Buff, &BuffDef) -> bool) -> bool {
        let going = self
            .all
            .iter_mut()
            .filter(|it| !it.was_ended() && content.get(it.key).is_some_and(|def| goes(it, def)));
        going.map(Buff::end).count() > 0
    }

    #[inline]
    pub(crate) fn end_on(&mut self, content: &Content, ending: Ending) -> bool {
        self.end_where(content, |_, def| def.ends_on.contains(&ending))
    }

    pub(crate) fn end_harm_from(&mut self, turn: &mut Turn<'_>, source: EntityId) {
        self.end_where(turn.map().content(), |buff, def| def.harmful && buff.potency.source == source);
        turn.wake_at(0);
    }

    /// With their times counted from a moment long before now, since each map instance has its own.
    fn save(&self, now: Tick) -> Saved {
        let shift = |time: ExactTime| time + SAVED_AT - ExactTime::at(now);
        Saved {
            buffs: self
                .all
                .iter()
                .filter(|buff| buff.until.tick() > now)
                .map(|buff| buff.shifted(shift))
                .collect(),
        }
    }

    fn load(&mut self, saved: Saved, now: Tick) {
        let shift = |time: ExactTime| time + ExactTime::at(now) - SAVED_AT;
        self.all = saved.buffs.iter().take(BUFFS).map(|buff| buff.shifted(shift)).collect();
    }

    /// Takes damage on shields, oldest first, and returns how much they took.
    pub(crate) fn absorb(&mut self, amount: u32) -> u32 {
        let mut left = amount;
        for buff in self.all.iter_mut().filter(|buff| buff.shield > 0 && !buff.was_ended()) {
            let taken = buff.shield.min(left);
            (buff.shield, left) = (buff.shield - taken, left - taken);
            if buff.shield == 0 {
                buff.end();
            }
        }
        amount - left
    }

    /// Returns whether it pushed another out.
    fn apply(
        &mut self,
        map: &Map,
        now: Tick,
        Afflict { buff: key, potency }: Afflict,
        def: &BuffDef,
    ) -> bool {
        let (start, duration) = (ExactTime::at(now), ExactTime::span(map, def.duration));
        let shield = def.shield.as_ref().map(|it| potency.boost(it.amount, it.power));
        let shield = shield.map_or(0, |points| points.round(&mut self.shield_remainder));
        let is_same =
            |buff: &Buff| buff.key == key && (!def.per_source || buff.potency.source == potency.source);
        self.changed = true;
        if let Some(buff) = self.all.iter_mut().find(|buff| is_same(buff) && buff.until.tick() >= now) {
            (buff.potency, buff.stacks, buff.shield) =
                (potency, (buff.stacks + 1).min(def.stacks), shield.max(buff.shield));
            match def.refresh {
                Refresh::Renew => buff.until = start + duration,
                Refresh::Restart => {
                    // A pulse that is due in this very tick has been earned.
                    let period = def.period.map(|period| ExactTime::span(map, period));
                    let earned =
                        period.filter(|&period| buff.next_pulse(period).is_some_and(|due| due <= now));
                    (buff.until, buff.beat) = (start + duration, start - earned.unwrap_or_default());
                }
                Refresh::Extend => buff.until = (buff.until + duration).min(start + duration.times(3, 1)),
                Refresh::Keep => {}
            }
            return false;
        }
        let soonest = (0..self.all.len())
            .min_by_key(|&index| self.all[index].until)
            .filter(|_| self.all.len() >= BUFFS);
        soonest.into_iter().for_each(|index| _ = self.all.remove(index));
        self.all.push(Buff {
            key,
            potency,
            stacks: 1,
            until: start + duration,
            beat: start,
            shield,
            proc_cooldowns: Default::default(),
        });
        soonest.is_some()
    }

    /// Pulses what is due, and ends what is over.
    fn pass(&mut self, turn: &mut Turn<'_>, health: &Health) -> Outcome {
        let (map, now, mut restat) = (turn.map(), turn.tick(), false);
        for buff in &mut self.all {
            let def = map.content().get(buff.key);
            if def.is_none() || !health.is_vulnerable() {
                buff.end();
            }
            if let Some((def, period)) = def.and_then(|def| Some((def, ExactTime::span(map, def.period?)))) {
                if let Some(due) = buff.next_pulse(period).filter(|&due| due <= now) {
                    // It is overdue only if a reload has shortened the period, and then it does not catch up.
                    buff.beat = if due == now { buff.beat + period } else { ExactTime::at(now) };
                    let blow = Blow::new(buff.potency, Cause::Buff(buff.key), turn.id());
                    Blow { stacks: buff.stacks, ..blow }.land(turn, &def.effects)?;
                }
                buff.next_pulse(period).into_iter().for_each(|due| turn.wake_at(due));
            }
            if now < buff.until.tick() {
                turn.wake_at(buff.until.tick());
            } else {
                (self.changed, restat) = (true, restat || def.is_none_or(BuffDef::changes_stats));
            }
        }
        self.all.retain(|buff| now < buff.until.tick());
        if restat {
            turn.insert(Restat);
        }
        Ok(())
    }
}

record! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Shown { buff: Arc<str>, stacks: u8, until: u64 }
}

/// The buffs that an entity has, if it has any. Neighbours can observe it.
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub struct Buffed(Vec<Shown>);

impl Buffed {
    /// Each buff's `NAME`, stacks and last tick. Of those from several sources it has the most and the latest.
    pub fn iter(&self) -> impl Iterator<Item = (&str, u8, Tick)> {
        self.0.iter().map(|shown| (&*shown.buff, shown.stacks, shown.until))
    }

    fn of(content: &Content, buffs: &Buffs) -> Self {
        let mut all: Vec<Shown> = Vec::new();
        for buff in buffs.all.iter().rev() {
            let (name, until) = (content.name(buff.key).unwrap_or_default(), buff.until.tick());
            match all.iter_mut().find(|shown| *shown.buff == *name) {
                Some(shown) => {
                    (shown.stacks, shown.until) = (shown.stacks.max(buff.stacks), shown.until.max(until))
                }
                None => all.push(Shown { buff: name.into(), stacks: buff.stacks, until }),
            }
        }
        Self(all)
    }

    /// The newest that fit, oldest first.
    fn fitting(&self) -> Vec<Shown> {
        let mut room = SHOWN_BUFF_BYTES;
        let fits = |shown: &&Shown| {
            let tick_bytes = (shown.until | 1).ilog2() as usize / 7 + 1;
            room.checked_sub(shown.buff.len() + 2 + tick_bytes).map(|left| room = left).is_some()
        };
        let mut fitting: Vec<_> = self.0.iter().filter(fits).cloned().collect();
        fitting.reverse();
        fitting
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<BuffDef>();
    registry.component::<Buffs>("buff_list").transient().saved_at(Buffs::save, Buffs::load);
    registry.command::<Cancel>("cancel_buff", Delivery::Stream);
    registry.component::<Buffed>("buffs").field("shown", Audience::Everyone, Buffed::fitting).observed();
    registry.message::<Afflict>("afflict");
    registry.message::<Dispel>("dispel");

    registry.rule::<(&Review, &mut Buffs)>("resume_buffs", |turn, (_, mut buffs)| {
        if buffs.all.iter().any(|buff| buff.potency.source == NOBODY) {
            let is_loaded = |buff: &Buff| buff.potency.source == NOBODY;
            let stays = |buff: &Buff| {
                turn.map().content().get(buff.key).is_some_and(|it| !it.ends_on.contains(&Ending::Leaving))
            };
            buffs.all.retain(|buff| !is_loaded(buff) || stays(buff));
            buffs
                .all
                .iter_mut()
                .filter(|buff| is_loaded(buff))
                .for_each(|buff| buff.potency.source = turn.id());
            buffs.changed = true;
            turn.insert(Buffed::default());
        }
        Ok(())
    });
    registry.on_command::<Cancel, &mut Buffs>("cancel_buff", |turn, Cancel { buff: name }, mut buffs| {
        buffs.end_where(turn.map().content(), |buff, def| buff.key == Key::new(&name) && !def.harmful);
        Ok(())
    });
    registry.on_message::<Deed, &mut Buffs>("lose_buff", |turn, _, deed, mut buffs| {
        if let Deed::Unbuff(key) = deed {
            buffs.end_where(turn.map().content(), |buff, _| buff.key == key);
        }
        Ok(())
    });
    registry.on_message::<Dispel, &mut Buffs>("be_dispelled", |turn, _, dispel, mut buffs| {
        let content = turn.map().content();
        let goes = |buff: &&mut Buff| {
            !buff.was_ended()
                && content
                    .get(buff.key)
                    .is_some_and(|def| def.harmful == dispel.harmful && !def.undispellable)
        };
        buffs.all.iter_mut().rev().filter(goes).take(dispel.count.into()).for_each(Buff::end);
        Ok(())
    });

    registry.on_message::<Afflict, (&mut Buffs, &Health, &Body, Has<Buffed>, Option<&Movement>)>(
        "take_buff",
        |turn, _, afflict, (mut buffs, health, body, buffed, movement)| {
            let map = turn.map();
            let Some(def) = map.content().get(afflict.buff).filter(|_| health.is_vulnerable()) else {
                return Ok(());
            };
            let evades = def.harmful
                && afflict.potency.source != turn.id()
                && movement.is_some_and(|it| it.evades(turn.tick()));
            if evades || (def.root || def.stun) && body.is_boss(map.content()) {
                return Ok(());
            }
            if buffs.apply(map, turn.tick(), afflict, def) || def.changes_stats() {
                turn.insert(Restat);
            }
            if !buffed {
                turn.insert(Buffed::default());
            }
            Ok(())
        },
    );

    registry.rule::<(&mut Buffed, &mut Buffs, &Health)>(
        "pass_buffs",
        |turn, (mut buffed, mut buffs, health)| {
            buffs.pass(turn, health)?;
            if std::mem::take(&mut buffs.changed) {
                *buffed = Buffed::of(turn.map().content(), &buffs);
            }
            if buffs.all.is_empty() {
                turn.remove::<Buffed>();
            }
            Ok(())
        },
    );
}
