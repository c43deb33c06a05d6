//! A mob's view of its fight, for its priority list.

use std::cell::OnceCell;

use throng_schema::{
    EntityId, Tick,
    priority::{Fact, View, Who},
};

use super::{
    Buffed, Caster, Health, MobDef, SpellDef, Stance,
    casting::WielderItem,
    spell::Aim,
    targeting::{self, is_foe, living_stance, reach},
};
use crate::{Key, Neighbour, Turn};

/// Friends within this can be its ally.
const ALLY_METRES: f32 = 30.0;

pub(super) struct Outlook<'a, 'w, 's> {
    turn: &'a Turn<'a>,
    me: &'a WielderItem<'w, 's>,
    target: Neighbour<'a>,
    began: Tick,
    ally: OnceCell<Option<Neighbour<'a>>>,
}

impl<'a, 'w, 's> Outlook<'a, 'w, 's> {
    pub(super) fn new(
        turn: &'a Turn<'a>,
        me: &'a WielderItem<'w, 's>,
        target: Neighbour<'a>,
        began: Tick,
    ) -> Self {
        Self { turn, me, target, began, ally: OnceCell::new() }
    }

    /// What to cast, and on whom.
    pub(super) fn choose(&self, def: &MobDef) -> Option<(Key<SpellDef>, EntityId)> {
        let (spell, on) = if def.priorities.lines().is_empty() {
            (def.spells.iter().copied().find(|&spell| self.would_begin(spell, Who::Target))?, Who::Target)
        } else {
            def.priorities.choose(self).map(|line| (Key::new(&line.spell), line.on))?
        };
        let is_hostile = self.turn.map().content().get(spell)?.attack_range().is_some();
        Some((spell, if is_hostile || on != Who::Target { self.who(on)?.id() } else { self.turn.id() }))
    }

    fn who(&self, who: Who) -> Option<Neighbour<'a>> {
        let (turn, map) = (self.turn, self.turn.map());
        let most_hurt = || {
            let friends = turn.within(ALLY_METRES).into_iter();
            let friends =
                friends.filter(|other| living_stance(map, self.me.me, other) == Some(Stance::Friendly));
            let percent = |other: &Neighbour<'_>| other.get().map_or(100.0, Health::percent).to_bits();
            turn.see(turn.id()).into_iter().chain(friends).min_by_key(percent)
        };
        match who {
            Who::Target => Some(self.target),
            Who::Ally => *self.ally.get_or_init(most_hurt),
            _ => turn.see(turn.id()),
        }
    }

    fn would_begin(&self, key: Key<SpellDef>, on: Who) -> bool {
        let (turn, map, now) = (self.turn, self.turn.map(), self.turn.tick());
        map.content().get(key).is_some_and(|spell| {
            self.me.caster.ready_at(key, spell) <= now
                && self.me.mana.as_ref().map_or(0, |mana| mana.points(now)) >= spell.cost.into()
                && match (spell.target, spell.attack_range()) {
                    // It would succeed with nobody in reach.
                    (Aim::Myself, Some(radius)) => {
                        reach(map, turn.pose().position, self.target.position(), radius).is_ok()
                    }
                    _ => targeting::aim(turn, self.me.me, spell, self.who(on).map(|it| it.id()), 0.0).is_ok(),
                }
        })
    }

    fn find(&self, fact: &Fact) -> Option<f32> {
        let (turn, map, now) = (self.turn, self.turn.map(), self.turn.tick());
        let seconds = |from: Tick, to: Tick| to.saturating_sub(from) as f32 / f32::from(map.tick_hz());
        let buff = |who, name: &str| self.who(who)?.get::<Buffed>()?.iter().find(|buff| buff.0 == name);
        Some(match fact {
            Fact::Health(who) => self.who(*who)?.get::<Health>()?.percent(),
            Fact::Mana => self.me.mana.as_ref()?.percent(now),
            Fact::Distance(who) => self.who(*who)?.position().distance(turn.pose().position),
            Fact::Casting(who) => f32::from(self.who(*who)?.get::<Caster>()?.is_casting()),
            Fact::Stacks(who, name) => buff(*who, name)?.1.into(),
            Fact::Remaining(who, name) => seconds(now, buff(*who, name)?.2),
            Fact::Cooldown(name) => seconds(now, self.me.caster.cooldowns.until(Key::new(name))),
            Fact::Enemies(metres) => {
                turn.within(*metres).iter().filter(|it| is_foe(map, self.me.me, it)).count() as f32
            }
            Fact::Time => seconds(self.began, now),
            _ => return None,
        })
    }
}

impl View for Outlook<'_, '_, '_> {
    fn fact(&self, fact: &Fact) -> f32 {
        self.find(fact).unwrap_or(0.0)
    }

    fn can_cast(&self, spell: &str, on: Who) -> bool {
        self.would_begin(Key::new(spell), on)
    }
}
