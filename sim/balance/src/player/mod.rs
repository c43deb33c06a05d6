//! A player, who changes the world only by the commands that a client sends.
//!
//! A command arrives a reaction time and a round trip after the state that it was chosen on. A player
//! foresees their own cooldowns, casts and mana, and so presses early; only surprises cost time.
//! When to think is the player's own state, and never depends on which ticks ran.

mod skilled;
mod walk;

use std::collections::VecDeque;

use serde::Serialize;
use throng_schema::{CommandId, EntityId, Tick, encode};
use throng_sim::{
    Input, Sim, Turn,
    rules::{Caster, Health, Mana, Movement, Outlook, Stats},
};

use throng_tactics::{Book, Skill, Tactician};

use self::walk::{Gait, Walk};
use crate::{
    limits::CORPSES,
    lineup::Words,
    role::Role,
    roster::Roster,
    statistics::{keyed, unit},
};

/// How often one who could cast, and finds no reason to, looks again. Mobs do the same.
const GLANCE_TICKS: Tick = 3;
/// The longest wait for a timer, since mana can also come unannounced.
const DOZE_SECONDS: Tick = 2;
const LOOT_METRES: f32 = 1.5;
/// A corpse that cannot be reached in this time is left.
const LOOT_SECONDS: Tick = 20;
/// A rest ends at this percentage of health and mana.
const RESTED: f32 = 95.0;

/// What a player can look at.
pub(crate) struct World<'a> {
    pub(crate) sim: &'a Sim,
    pub(crate) roster: &'a Roster,
    pub(crate) words: &'a Words,
    pub(crate) began: Tick,
}

pub(crate) struct Player<'a> {
    pub(crate) role: &'a Role,
    pub(crate) id: EntityId,
    pub(crate) thinks_at: Tick,
    /// Commands on their way, each with the tick that gets it, in order.
    pub(crate) wire: VecDeque<(Tick, Input)>,
    seed: u64,
    presses: u64,
    /// Of the next press, in ticks.
    delay: Tick,
    /// The part of a tick that rounding has left over from earlier delays.
    remainder: f32,
    tick_hz: Tick,
    /// The line that it last pressed, and the tick from which it presses again.
    pressed: Option<(usize, Tick)>,
    /// For a skilled player: the tick that shows the result of its last press.
    answered: Tick,
    target: Option<EntityId>,
    /// Someone has died, come or joined the fight since it chose its target.
    reconsiders: bool,
    walk: Walk,
    corpses: VecDeque<(EntityId, Option<Tick>)>,
    is_resting: bool,
    /// A novice has none, and so can sleep through its cooldowns.
    mind: Option<(Box<Tactician>, &'a Book)>,
}

impl<'a> Player<'a> {
    pub(crate) fn new(
        role: &'a Role,
        book: Option<&'a Book>,
        id: EntityId,
        seed: u64,
        tick_hz: Tick,
    ) -> Self {
        let mut player = Self {
            role,
            id,
            thinks_at: 0,
            wire: VecDeque::new(),
            seed,
            presses: 0,
            delay: 0,
            remainder: 0.0,
            tick_hz,
            pressed: None,
            answered: 0,
            target: None,
            reconsiders: true,
            walk: Walk::default(),
            corpses: VecDeque::new(),
            is_resting: false,
            mind: book
                .filter(|_| role.skill > Skill::Novice)
                .map(|book| (Box::new(Tactician::new(role.skill)), book)),
        };
        player.draw_delay();
        player
    }

    fn draw_delay(&mut self) {
        let [least, most] = self.role.delay;
        self.presses += 1;
        let share = unit(keyed(self.seed, self.role.actor as u64, self.presses));
        let exact = (least + (most - least) * share) * self.tick_hz as f32 + self.remainder;
        self.delay = exact.round() as Tick;
        self.remainder = exact - self.delay as f32;
    }

    /// The tick that would get a command chosen now. Commands do not overtake each other.
    fn arrival(&self, now: Tick) -> Tick {
        (now + 1 + self.delay).max(self.wire.back().map_or(0, |last| last.0))
    }

    fn send(&mut self, arrival: Tick, command: CommandId, value: &impl Serialize) {
        self.wire.push_back((arrival, Input::Command { avatar: self.id, command, payload: encode(value) }));
    }

    /// Has it think now, and choose its target anew.
    pub(crate) fn alert(&mut self) {
        if self.thinks_at != Tick::MAX {
            (self.thinks_at, self.reconsiders) = (0, true);
        }
    }

    pub(crate) fn note_corpse(&mut self, corpse: EntityId) {
        if self.role.loots {
            self.corpses.drain(..usize::from(self.corpses.len() == CORPSES));
            self.corpses.push_back((corpse, None));
        }
    }

    pub(crate) fn think(&mut self, world: &World<'_>) {
        self.thinks_at = world.sim.now() + GLANCE_TICKS;
        // In a teleport it is nowhere.
        world.sim.peek(self.id, |turn| self.decide(world, turn));
    }

    /// After the fight. Returns whether it is not done yet.
    pub(crate) fn go_on_looting(&mut self, world: &World<'_>) -> bool {
        let (sim, now) = (world.sim, world.sim.now());
        if !sim.get(self.id).is_some_and(Health::is_alive) {
            return false;
        }
        if self.thinks_at <= now {
            self.thinks_at = now + GLANCE_TICKS;
            sim.peek(self.id, |turn| self.loot(world, turn));
        }
        !self.corpses.is_empty() || !self.wire.is_empty()
    }

    fn decide(&mut self, world: &World<'_>, turn: &Turn<'_>) -> Option<()> {
        let (sim, now, role) = (world.sim, turn.tick(), self.role);
        let health = sim.get::<Health>(self.id).filter(|health| health.is_alive())?;
        if std::mem::take(&mut self.reconsiders) {
            self.target = world.roster.target(sim, role.team, turn.pose().position, self.target);
        }
        let is_fighting =
            self.target.and_then(|id| world.roster.get(id)).is_some_and(|it| it.is_engaged(role.team));
        if !is_fighting && (self.loot(world, turn) || self.rest(world, health)) {
            // The nearest enemy will be another by the time that it is done.
            (self.target, self.reconsiders) = (None, true);
            return None;
        }
        if self.mind.is_some() && self.fight_with_skill(world, turn).is_some() {
            return Some(());
        }
        self.cast(world, turn);
        let awaits_cast = self.pressed.is_some_and(|(line, from)| now < from && !role.lines[line].is_instant);
        if !awaits_cast && !sim.get::<Caster>(self.id)?.is_casting() {
            self.approach(world, turn, self.target?, role.range);
        }
        Some(())
    }

    /// Returns whether it is there.
    fn approach(&mut self, world: &World<'_>, turn: &Turn<'_>, goal: EntityId, range: f32) -> bool {
        let (now, sim) = (turn.tick(), world.sim);
        let Some((movement, goal)) = sim.get::<Movement>(self.id).zip(sim.pose(goal)) else { return false };
        let gait = self.walk.towards(turn, movement, goal.position, range);
        self.go(world, now, gait)
    }

    /// Returns whether it is there.
    fn go(&mut self, world: &World<'_>, now: Tick, gait: Gait) -> bool {
        match gait {
            Gait::Arrived => return true,
            Gait::Stuck => self.thinks_at = self.thinks_at.min(now + GLANCE_TICKS),
            Gait::Step(step) => {
                self.walk.lands = self.arrival(now).max(self.walk.lands + 1);
                self.send(self.walk.lands, world.words.step, &step);
                self.thinks_at = now + 1;
            }
        }
        false
    }

    fn cast(&mut self, world: &World<'_>, turn: &Turn<'_>) -> Option<()> {
        let (sim, now, role) = (world.sim, turn.tick(), self.role);
        if let Some((_, from)) = self.pressed.filter(|&(_, from)| now < from) {
            self.thinks_at = from;
            return None;
        }
        let at = self.arrival(now);
        let outlook = Outlook::ahead(turn, sim, self.target, world.began, at)?;
        let soonest =
            role.lines.iter().filter_map(|line| outlook.ready_at(line.spell)).min().unwrap_or(Tick::MAX);
        if soonest > at {
            self.thinks_at = (soonest - 1 - self.delay).min(now + DOZE_SECONDS * self.tick_hz);
            return None;
        }
        sim.get::<Stats>(self.id).filter(|stats| !stats.is_stunned())?;
        let (index, on) = outlook.choose(&role.priorities)?;
        let line = &role.lines[index];
        let repeats = self.pressed.is_some_and(|(last, _)| role.lines[last].spell == line.spell);
        // A player knows what they are casting, and does not renew a buff that is about to land.
        let from = if line.awaits_result && repeats && sim.get::<Caster>(self.id)?.is_casting() {
            outlook.ready_at(line.spell)? + 1
        } else {
            self.send(at, world.words.cast, &(&role.priorities.lines()[index].spell, Some(on)));
            self.draw_delay();
            // Its effects show in the tick after.
            at + 1
        };
        (self.pressed, self.thinks_at) = (Some((index, from)), from);
        Some(())
    }

    /// Returns whether it is busy with that.
    fn loot(&mut self, world: &World<'_>, turn: &Turn<'_>) -> bool {
        let now = turn.tick();
        while let Some((corpse, deadline)) = self.corpses.front_mut() {
            let (corpse, deadline) = (*corpse, *deadline.get_or_insert(now + LOOT_SECONDS * self.tick_hz));
            if now < deadline && turn.see(corpse).is_some() {
                if self.approach(world, turn, corpse, LOOT_METRES) {
                    let arrival = self.arrival(now).max(self.walk.lands + 1);
                    self.send(arrival, world.words.loot, &corpse);
                    self.corpses.pop_front();
                    self.thinks_at = arrival;
                }
                return true;
            }
            self.corpses.pop_front();
        }
        false
    }

    /// Returns whether it is busy with that.
    fn rest(&mut self, world: &World<'_>, health: &Health) -> bool {
        let (now, below) = (world.sim.now(), self.role.rest_below);
        let least =
            world.sim.get::<Mana>(self.id).map_or(100.0, |mana| mana.percent(now)).min(health.percent());
        self.is_resting = least < if self.is_resting { RESTED.max(below) } else { below };
        if self.is_resting {
            self.thinks_at = now + self.tick_hz / 2;
        }
        self.is_resting
    }
}
