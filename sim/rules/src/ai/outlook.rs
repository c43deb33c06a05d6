//! A caster's view of its fight, for its priority list. Mobs and the players of experiments share it.

use std::cell::OnceCell;

use throng_kernel::{Key, Neighbour, Sim, Turn};
use throng_schema::{
    EntityId, Tick,
    priority::{Fact, Priorities, View, Who},
};

use crate::{
    base::{
        exact_time::ExactTime,
        faction::Stance,
        health::Health,
        identity::Identity,
        sight::{is_foe, living_stance, reach},
    },
    combat::{
        buffs::{Buffed, Buffs},
        casting::{self, Caster, WielderItem},
        cooldowns::LATE_TICKS,
        creature::Body,
        fighting::Combat,
        mana::Mana,
        pools::Pools,
        talents::Talents,
        targeting,
    },
    definitions::{
        mob::MobDef,
        spell::{Aim, SpellDef},
    },
};

/// Friends within this can be its ally.
const ALLY_METRES: f32 = 30.0;

/// What a spell may ask for besides mana and time.
#[derive(Clone, Copy)]
struct Means<'a> {
    pools: Option<&'a Pools>,
    talents: Option<&'a Talents>,
    buffs: &'a Buffs,
    combat: &'a Combat,
}

/// What a caster knows when it chooses a spell that is to begin at some tick.
pub struct Outlook<'a> {
    turn: &'a Turn<'a>,
    me: &'a Identity,
    caster: &'a Caster,
    mana: Option<&'a Mana>,
    body: &'a Body,
    means: Means<'a>,
    target: Option<Neighbour<'a>>,
    began: Tick,
    at: Tick,
    /// The cast under way: its spell, when that will be ready again, and its cost.
    owed: Option<(Key<SpellDef>, Tick, u32)>,
    ally: OnceCell<Option<Neighbour<'a>>>,
}

impl<'a> Outlook<'a> {
    /// Of a mob that is not casting.
    pub(crate) fn of_mob(
        turn: &'a Turn<'a>,
        own: &'a WielderItem<'_, '_>,
        target: Neighbour<'a>,
        began: Tick,
    ) -> Self {
        let (me, caster, mana, target) = (own.me, &*own.caster, own.mana.as_deref(), Some(target));
        let means = Means { pools: None, talents: None, buffs: &own.buffs, combat: &own.combat };
        let (body, at) = (own.body, turn.tick());
        Self { turn, me, caster, mana, body, means, target, began, at, owed: None, ally: OnceCell::new() }
    }

    /// Of an avatar, within [`Sim::peek`], whose command will arrive at the tick `at`. It foresees its own
    /// cooldowns and mana, and when buffs end. `began` is when the fight did.
    pub fn ahead(
        turn: &'a Turn<'a>,
        sim: &'a Sim,
        target: Option<EntityId>,
        began: Tick,
        at: Tick,
    ) -> Option<Self> {
        let (id, map) = (turn.id(), turn.map());
        let (me, caster, mana) = (sim.get(id)?, sim.get::<Caster>(id)?, sim.get(id));
        let (body, target) = (sim.get::<Body>(id)?, target.and_then(|id| turn.see(id)));
        let means =
            Means { pools: sim.get(id), talents: sim.get(id), buffs: sim.get(id)?, combat: sim.get(id)? };
        let owed = caster.unpaid().and_then(|(key, end)| {
            body.rank(map.content(), key)
                .map(|spell| (key, (end + ExactTime::span(map, spell.cooldown)).tick(), spell.cost))
        });
        Some(Self { turn, me, caster, mana, body, means, target, began, at, owed, ally: OnceCell::new() })
    }

    /// The same, with another target, and with this friend as its ally.
    pub fn about(&self, target: EntityId, ally: EntityId) -> Self {
        Self { target: self.turn.see(target), ally: OnceCell::from(self.turn.see(ally)), ..*self }
    }

    /// The place in the list of the line to cast, and whom to cast it on.
    pub fn choose(&self, priorities: &Priorities) -> Option<(usize, EntityId)> {
        let line = priorities.choose(self)?;
        let place = priorities.lines().iter().position(|other| std::ptr::eq(other, line))?;
        Some((place, self.mark(Key::new(&line.spell), line.on)?))
    }

    /// What a mob of this kind casts, and on whom.
    pub(crate) fn choose_as(&self, def: &MobDef) -> Option<(Key<SpellDef>, EntityId)> {
        let (spell, on) = if def.priorities.lines().is_empty() {
            (def.spells.iter().copied().find(|&spell| self.would_begin(spell, Who::Target))?, Who::Target)
        } else {
            let line = def.priorities.choose(self)?;
            let spell = Key::new(&line.spell);
            // What its condition asks about does not yet show what that same spell has done.
            if self.has_just_cast(spell) && !line.facts().is_empty() {
                return None;
            }
            (spell, line.on)
        };
        Some((spell, self.mark(spell, on)?))
    }

    fn has_just_cast(&self, key: Key<SpellDef>) -> bool {
        let (map, until) = (self.turn.map(), self.caster.cooldowns.until(key));
        let cooldown = ExactTime::span(
            map,
            self.body.rank(self.turn.map().content(), key).map_or(0.0, |spell| spell.cooldown),
        );
        until > ExactTime::ZERO && (until - cooldown).tick() + LATE_TICKS > self.at
    }

    /// The first tick at which cooldowns and mana allow a spell. `None` if they never will, or its level does not.
    pub fn ready_at(&self, key: Key<SpellDef>) -> Option<Tick> {
        self.when_ready(key, self.body.rank(self.turn.map().content(), key)?)
    }

    fn when_ready(&self, key: Key<SpellDef>, spell: &SpellDef) -> Option<Tick> {
        let owed = self.owed.map_or(0, |owed| owed.2);
        let affordable = match spell.cost {
            0 => 0,
            // If the pool cannot hold both costs, it must look again once the first is paid.
            cost => self
                .mana?
                .affords_at(cost.saturating_add(owed))
                .or(self.mana?.affords_at(cost).map(|_| self.at + 1))?,
        };
        let ready = self.caster.ready_at(key, spell).max(self.owed_cooldown(key)).max(affordable);
        (!self.body.is_avatar() || self.body.level() >= spell.level).then_some(ready)
    }

    fn owed_cooldown(&self, key: Key<SpellDef>) -> Tick {
        self.owed.filter(|owed| owed.0 == key).map_or(0, |owed| owed.1)
    }

    fn mark(&self, spell: Key<SpellDef>, on: Who) -> Option<EntityId> {
        let is_hostile = self.turn.map().content().get(spell)?.attack_range().is_some();
        Some(if is_hostile || on != Who::Target { self.who(on)?.id() } else { self.turn.id() })
    }

    fn who(&self, who: Who) -> Option<Neighbour<'a>> {
        let (turn, map) = (self.turn, self.turn.map());
        let most_hurt = || {
            let friends = turn.within(ALLY_METRES).into_iter();
            let friends =
                friends.filter(|other| living_stance(map, self.me, other) == Some(Stance::Friendly));
            let percent = |other: &Neighbour<'_>| other.get().map_or(100.0, Health::percent).to_bits();
            turn.see(turn.id()).into_iter().chain(friends).min_by_key(percent)
        };
        match who {
            Who::Target => self.target,
            Who::Ally => *self.ally.get_or_init(most_hurt),
            _ => turn.see(turn.id()),
        }
    }

    fn would_begin(&self, key: Key<SpellDef>, on: Who) -> bool {
        let (turn, Means { pools, talents, buffs, combat }) = (self.turn, &self.means);
        self.body.rank(turn.map().content(), key).is_some_and(|spell| {
            self.when_ready(key, spell).is_some_and(|ready| ready <= self.at)
                && casting::allows(spell, *pools, buffs, combat.is_fighting(self.at)).is_ok()
                && (!self.body.is_avatar() || casting::knows(turn.map().content(), self.body, *talents, key))
                && match (spell.target, spell.attack_range()) {
                    // It would succeed with nobody in reach.
                    (Aim::Myself, Some(radius)) => self.target.is_some_and(|target| {
                        reach(turn, turn.pose().position, target.position(), radius).is_ok()
                    }),
                    _ => targeting::aim(turn, self.me, spell, (self.who(on).map(|it| it.id()), None), 0.0)
                        .is_ok(),
                }
        })
    }

    fn find(&self, fact: &Fact) -> Option<f32> {
        let (turn, map, at) = (self.turn, self.turn.map(), self.at);
        let seconds = |from: Tick, to: Tick| to.saturating_sub(from) as f32 / f32::from(map.tick_hz());
        let buff = |who, name: &str| {
            self.who(who)?.get::<Buffed>()?.iter().find(|buff| buff.0 == name && buff.2 >= at)
        };
        Some(match fact {
            Fact::Health(who) => self.who(*who)?.get::<Health>()?.percent(),
            Fact::Mana => self.mana?.percent(at),
            Fact::Pool(name) => self.means.pools?.points(name) as f32,
            Fact::Distance(who) => self.who(*who)?.position().distance(turn.pose().position),
            Fact::Casting(who) => f32::from(self.who(*who)?.get::<Caster>()?.is_casting()),
            Fact::Stacks(who, name) => buff(*who, name)?.1.into(),
            Fact::Remaining(who, name) => seconds(at, buff(*who, name)?.2),
            Fact::Cooldown(name) => {
                let key = Key::new(name);
                seconds(at, self.caster.cooldowns.until(key).tick().max(self.owed_cooldown(key)))
            }
            Fact::Enemies(metres) => {
                turn.within(*metres).iter().filter(|it| is_foe(map, self.me, it)).count() as f32
            }
            Fact::Time => seconds(self.began, at),
            _ => return None,
        })
    }
}

impl View for Outlook<'_> {
    fn fact(&self, fact: &Fact) -> f32 {
        self.find(fact).unwrap_or(0.0)
    }

    fn can_cast(&self, spell: &str, on: Who) -> bool {
        self.would_begin(Key::new(spell), on)
    }
}
