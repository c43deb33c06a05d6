//! A mob in a fight: it follows its enemy, casts, keeps apart from other mobs, and may run away.

use bevy_ecs::{component::Component, query::Has};
use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use throng_kernel::{Map, Neighbour, Outcome, Registry, Turn};
use throng_schema::{EntityId, Tick};

use crate::{
    ai::{
        leash::{self, Homing},
        mob::Mob,
        outlook::Outlook,
        threat::{self, Threat},
    },
    base::{
        health::Health,
        points::Points,
        sight::{is_foe, reach},
    },
    combat::{
        casting::{Wielder, WielderItem},
        cooldowns::LATE_TICKS,
    },
    definitions::mob::MobDef,
    movement::{pathing::Legs, trail::Trail},
};

/// The work of a search is bounded, and so is how often one mob searches.
const REPLAN_TICKS: Tick = 10;
/// How often it looks at its threat list and its spells, and, when it stands, at anything.
const THINK_TICKS: Tick = 3;
/// How long it waits for an enemy that no path leads to.
const PATIENCE_SECONDS: f32 = 5.0;
/// It stays in the fight for the cooldown of a spell that hurts that enemy, if no more than this is left.
const COOLDOWN_PATIENCE_SECONDS: f32 = 30.0;
/// It closes in to this share of its shortest range, so that a step back does not spoil its blow.
const CLOSE: f32 = 0.8;
/// It steps aside from another mob that is nearer than this.
const ELBOW_ROOM: f32 = 0.9;

/// The states of a mob are stored sparsely, so that a change does not move all its other components.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(crate) struct Chase {
    pub(crate) target: EntityId,
    pub(crate) began: Tick,
    thought: Option<Tick>,
    replan: Tick,
    /// When it could last reach its target, or walk there.
    hopeful: Tick,
    calls: bool,
    flees_until: Option<Tick>,
    aside: Option<Vec2>,
    /// It has been stuck in this fight, and since then prefers the enemies that it can get at. Looking
    /// for each one's place on the navmesh would be wasted on most fights.
    selective: bool,
}

/// Whether a mob is chasing, and whether it is going home.
pub(crate) type Occupied = (Has<Chase>, Has<Homing>);

impl Chase {
    pub(crate) fn after(target: EntityId, now: Tick, calls: bool) -> Self {
        Self {
            target,
            began: now,
            thought: None,
            replan: 0,
            hopeful: now,
            calls,
            flees_until: None,
            aside: None,
            selective: false,
        }
    }

    fn fight(
        &mut self,
        turn: &mut Turn<'_>,
        (mob, threat, legs): (&Mob, &mut Threat, &mut Legs),
        me: &mut WielderItem<'_, '_>,
    ) -> Outcome {
        let (map, now) = (turn.map(), turn.tick());
        let def = mob.def(map)?;
        if self.thought.is_none() {
            threat.add(self.target, Points::default(), now);
            legs.stop();
            turn.insert(Trail::default());
        }
        let enemy = |id| turn.see(id).filter(|other| is_foe(map, me.me, other));
        let think_ticks = unhurried(turn, THINK_TICKS);
        let thinks = self.thought.is_none_or(|last| now >= last + think_ticks);
        if thinks {
            let Some(chosen) = self.choose(turn, (mob, def, threat, legs), me)? else {
                threat.clear();
                me.caster.stop(turn);
                leash::give_up(turn);
                return Ok(());
            };
            (self.target, self.thought) = (chosen, Some(now));
        }
        let target = enemy(self.target);
        turn.wake_at(Legs::beat(turn, self.thought.unwrap_or(now) + think_ticks));
        let Some(target) = target else { return Ok(()) };
        if self.flee(turn, (mob, def, legs), me, target.position())? {
            return Ok(());
        }
        if std::mem::take(&mut self.calls) && !me.stats.stunned {
            threat::call_for_help(turn, me.me, def.assist_radius, self.target);
        }
        // It also looks at its spells as each cooldown ends, or all would be rounded up to its thinking.
        let is_due =
            me.caster.cooldowns.next_end(now.saturating_sub(LATE_TICKS)).is_some_and(|end| end <= now);
        if (thinks || is_due) && me.caster.is_idle() && !me.stats.stunned {
            self.cast(turn, def, me, target)?;
        }
        if let Some(end) =
            me.caster.cooldowns.next_end((now + 1).saturating_sub(LATE_TICKS)).filter(|_| me.caster.is_idle())
        {
            turn.wake_at(end);
        }
        if me.caster.is_casting() || me.stats.stunned || me.stats.rooted {
            self.hopeful = now;
            return Ok(());
        }
        self.close_in(turn, def, legs, me.stats.speed(), target)
    }

    /// Whom to fight. `None` if it cannot go on.
    fn choose(
        &mut self,
        turn: &Turn<'_>,
        (mob, def, threat, legs): (&Mob, &MobDef, &mut Threat, &mut Legs),
        me: &WielderItem<'_, '_>,
    ) -> Result<Option<EntityId>, &'static str> {
        let (map, now, here) = (turn.map(), turn.tick(), turn.pose().position);
        let is_past_leash = |place: Vec3| place.distance(mob.home.position) > def.leash_radius;
        let hopeless = now > self.hopeful + map.ticks(PATIENCE_SECONDS);
        let stuck = hopeless || is_past_leash(here);
        self.selective |= stuck;
        let walks = self.selective && (def.speed > 0.0 || me.stats.speed() > 0.0);
        walks.then(|| legs.spot(turn)).transpose()?;
        let can_reach = |place: Vec3| {
            let range = shortest_range(map, def);
            !is_past_leash(place)
                && (walks && legs.leads_to(turn, def, place, range * CLOSE)
                    || reach(turn, here, place, range).is_ok())
        };
        let since = self.thought.unwrap_or(now);
        let chosen = threat.choose(turn, me.me, self.target, me.stats.taunter, since, |other| {
            !self.selective || can_reach(other.position())
        });
        let Some((chosen, reachable)) = chosen.filter(|_| !def.passive) else { return Ok(None) };
        if stuck {
            if !reachable && (is_past_leash(here) || !can_soon_hurt(turn, def, me, chosen)) {
                return Ok(None);
            }
            self.hopeful = now;
        }
        Ok(Some(chosen))
    }

    /// Returns whether it is running away.
    fn flee(
        &mut self,
        turn: &mut Turn<'_>,
        (mob, def, legs): (&Mob, &MobDef, &mut Legs),
        me: &mut WielderItem<'_, '_>,
        from: Vec3,
    ) -> Result<bool, &'static str> {
        let (map, now, here) = (turn.map(), turn.tick(), turn.pose().position);
        if let Some(flee) =
            def.flee.as_ref().filter(|flee| self.flees_until.is_none() && me.health.percent() < flee.below)
        {
            (self.flees_until, self.calls) = (Some(now + map.ticks(flee.seconds)), true);
            me.caster.stop(turn);
        }
        if self.flees_until.is_none_or(|until| now >= until) {
            return Ok(false);
        }
        let goal = here.xz() + (here - from).xz().try_normalize().unwrap_or(Vec2::X) * map.longest_step();
        // Running past its leash would heal it.
        if goal.distance(mob.home.position.xz()) < def.leash_radius * CLOSE && me.stats.speed() > 0.0 {
            legs.stride(turn, goal, me.stats.speed() / f32::from(map.tick_hz()))?;
        }
        (self.hopeful, self.replan) = (now, 0);
        turn.wake_at(0);
        Ok(true)
    }

    fn cast(
        &mut self,
        turn: &mut Turn<'_>,
        def: &MobDef,
        me: &mut WielderItem<'_, '_>,
        target: Neighbour<'_>,
    ) -> Outcome {
        let outlook = Outlook::of_mob(turn, me, target, self.began);
        let Some((spell, on)) = outlook.choose_as(def) else { return Ok(()) };
        me.caster.request(spell, Some(on), turn.tick());
        // Healing itself at the foot of a cliff must not keep it hopeful for ever.
        if on == target.id() {
            self.hopeful = turn.tick();
        }
        me.advance(turn)
    }

    fn close_in(
        &mut self,
        turn: &mut Turn<'_>,
        def: &MobDef,
        legs: &mut Legs,
        speed: f32,
        target: Neighbour<'_>,
    ) -> Outcome {
        let (map, now, here) = (turn.map(), turn.tick(), turn.pose().position);
        let range = shortest_range(map, def) * if self.aside.is_some() { 1.0 } else { CLOSE };
        if legs.is_committed() {
            self.hopeful = now;
            return Ok(legs.run(turn, speed)?);
        }
        let replans = now >= self.replan;
        if replans {
            self.replan = now + unhurried(turn, REPLAN_TICKS);
        }
        if reach(turn, here, target.position(), range).is_ok() {
            self.hopeful = now;
            legs.stop();
            if replans {
                self.aside = room(turn, target.position());
            }
            if let Some(aside) = self.aside {
                let stride = speed / 2.0 / f32::from(map.tick_hz());
                self.aside = self
                    .aside
                    .filter(|_| legs.stride(turn, aside, stride).is_ok_and(|went| went > stride / 2.0));
                turn.wake_at(0);
            }
            return Ok(());
        }
        // One that stood in reach a moment ago has no path, and should not wait for its next search.
        if (replans || self.hopeful + unhurried(turn, THINK_TICKS) >= now && !legs.has_path())
            && speed > 0.0
            && legs.plan(turn, def, target.position(), range)?
        {
            self.hopeful = now;
        }
        self.aside = None;
        Ok(legs.run(turn, speed)?)
    }
}

/// An overloaded map's mobs think half as often. They cast as often, since a cooldown's end wakes them.
fn unhurried(turn: &Turn<'_>, ticks: Tick) -> Tick {
    ticks << u8::from(turn.is_overloaded())
}

fn shortest_range(map: &Map, def: &MobDef) -> f32 {
    let ranges = def.spells.iter().filter_map(|&spell| map.content().get(spell)?.attack_range());
    ranges.reduce(f32::min).unwrap_or(2.0)
}

/// Whether it is only waiting for the cooldown of a spell that hurts that enemy from where it stands.
fn can_soon_hurt(turn: &Turn<'_>, def: &MobDef, me: &WielderItem<'_, '_>, enemy: EntityId) -> bool {
    let (map, now, here) = (turn.map(), turn.tick(), turn.pose().position);
    let soon = now.saturating_sub(THINK_TICKS)..=now + map.ticks(COOLDOWN_PATIENCE_SECONDS);
    let cooling = def.spells.iter().filter(|&&spell| soon.contains(&me.caster.cooldowns.until(spell).tick()));
    let ranges =
        cooling.filter_map(|&spell| map.content().get(spell).filter(|it| it.does_damage())?.attack_range());
    let (range, enemy) = (ranges.reduce(f32::max), turn.see(enemy));
    range.zip(enemy).is_some_and(|(range, enemy)| reach(turn, here, enemy.position(), range).is_ok())
}

/// A place a little way round its enemy, if another mob is too near.
fn room(turn: &mut Turn<'_>, enemy: Vec3) -> Option<Vec2> {
    let here = turn.pose().position.xz();
    let is_mob = |other: &Neighbour<'_>| !other.is_player() && other.get().is_some_and(Health::is_alive);
    let other = turn.within(ELBOW_ROOM).into_iter().find(is_mob)?;
    let (out, away) = (here - enemy.xz(), here - other.position().xz());
    let round = out.try_normalize().unwrap_or(Vec2::X).perp();
    let side = if away.dot(round).abs() > 0.05 { away.dot(round) } else { turn.dice("aside").unit() - 0.5 };
    let beside = out + round * side.signum() * ELBOW_ROOM / 2.0;
    Some(enemy.xz() + beside.clamp_length_max(out.length().max(ELBOW_ROOM)))
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Chase>("chase");

    registry.rule::<(&mut Chase, &Mob, &mut Threat, &mut Legs, Wielder, Option<&mut Trail>)>(
        "chase",
        |turn, (mut chase, mob, mut threat, mut legs, mut me, trail)| {
            let from = turn.pose().position;
            chase.fight(turn, (mob, &mut threat, &mut legs), &mut me)?;
            trail.into_iter().for_each(|trail| Trail::mark(trail, turn, from));
            Ok(())
        },
    );
}
