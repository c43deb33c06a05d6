//! Casting: requests wait in a short queue, take their time, and go off. Players and mobs pass the same checks.
//!
//! A spell is paid for when it goes off, and a channel when it starts. So a cast that is interrupted, or
//! whose target dies or gets away, costs only the global cooldown.

use std::sync::Arc;

use bevy_ecs::{
    component::Component,
    query::{Has, QueryData},
};
use glam::{Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use throng_kernel::{Content, Key, Outcome, Registry, Turn};
use throng_schema::{Audience, Delivery, EntityId, Pose, Tick, record};
use throng_terrain::heading_of;

use crate::{
    base::{
        conduct::{self, Refreshed},
        exact_time::ExactTime,
        health::Health,
        identity::Identity,
        limits::REQUESTS,
        points::HUNDRED,
        refusal::{self, Refusal},
        tuning::Tuning,
    },
    combat::{
        buffs::Buffs,
        cooldowns::{Cooldowns, LATE_TICKS},
        creature::Body,
        fighting::Combat,
        mana::Mana,
        pools::Pools,
        release::WasCast,
        stats::Stats,
        talents::Talents,
        targeting::{self, Mark},
    },
    definitions::{
        spell::{Aim, Area, SpellDef},
        stats::Stat,
        talent::TalentDef,
    },
    movement::walking::Movement,
};

/// A request this soon before its spell is ready waits, so that lag leaves no gap between casts.
const QUEUE_SECONDS: f32 = 0.4;
/// Steps that were in flight when a cast began do not stop it.
const SETTLE_SECONDS: f32 = 0.3;
/// How often a channel looks whether its target lives.
const WATCH_TICKS: Tick = 8;

record! {
    /// The command `cast`.
    #[derive(Clone, Debug, Serialize, Deserialize)]
    pub struct Cast {
        /// The `NAME` of a `[spell.NAME]`.
        pub spell: String,
        /// Whom to cast it on, if it needs anyone.
        pub target: Option<EntityId>,
    }
}

record! {
    /// The command `cast_at`, for a spell that is aimed at the ground or in a direction.
    #[derive(Clone, Debug, Serialize, Deserialize)]
    pub struct CastAt {
        /// The `NAME` of a `[spell.NAME]`.
        pub spell: String,
        /// The place; or for a direction, any point at the height of the feet of one who would be hit.
        pub at: Vec3,
        /// The low bits of the tick that the client was showing.
        pub seen: u32,
    }
}

record! {
    #[derive(Deserialize)]
    struct Stop {}
}

record! {
    #[derive(Deserialize)]
    struct Select { target: Option<EntityId> }
}

record! {
    #[derive(Serialize)]
    struct Interrupted { spell: Arc<str> }
}

record! {
    #[derive(Serialize)]
    struct Refused { spell: String, reason: String, code: String }
}

record! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Bar { spell: Arc<str>, start: u64, end: u64, channel: bool }
}

/// The message "stop your cast, and do not cast that spell for this many ticks".
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Interrupt(pub(crate) Tick);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Request {
    pub(super) spell: Key<SpellDef>,
    target: Option<EntityId>,
    expires: Tick,
    pub(super) mark: Option<Mark>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Underway {
    bar: Bar,
    request: Request,
    /// When it next goes off, unless that is after its end.
    due: ExactTime,
    end: ExactTime,
    place: Vec3,
    /// What a channel's amounts are multiplied by, for the points that it consumed.
    stacks: u8,
}

impl Underway {
    /// The tick in which it next goes off, if it does again.
    fn next(&self) -> Option<Tick> {
        (self.due <= self.end).then(|| self.due.tick())
    }
}

/// An entity's casts and cooldowns. Neighbours can observe it.
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Caster {
    pub(crate) cooldowns: Cooldowns,
    target: Option<EntityId>,
    underway: Option<Box<Underway>>,
    queue: Vec<Request>,
}

impl Caster {
    /// Whether it is in a cast time or a channel.
    pub fn is_casting(&self) -> bool {
        self.underway.is_some()
    }

    /// The `NAME` of the spell under way, and the tick at which it ends.
    pub fn bar(&self) -> Option<(&str, Tick)> {
        self.underway.as_ref().map(|it| (&*it.bar.spell, it.bar.end))
    }

    /// Whether it has nothing under way, and nothing waiting.
    pub fn is_idle(&self) -> bool {
        self.underway.is_none() && self.queue.is_empty()
    }

    /// The first tick at which a spell can begin, as far as cooldowns and the cast under way go.
    pub fn ready_at(&self, key: Key<SpellDef>, spell: &SpellDef) -> Tick {
        self.ready(key, spell).tick()
    }

    fn ready(&self, key: Key<SpellDef>, spell: &SpellDef) -> ExactTime {
        let global = if spell.ignores_global_cooldown { ExactTime::ZERO } else { self.cooldowns.global };
        let free = self.underway.as_ref().map_or(self.cooldowns.cast_end, |it| it.end);
        self.cooldowns.until(key).max(global).max(free)
    }

    /// The spell under way, if it has yet to be paid for, and when it will be.
    pub(crate) fn unpaid(&self) -> Option<(Key<SpellDef>, ExactTime)> {
        self.underway.as_ref().filter(|it| !it.bar.channel).map(|it| (it.request.spell, it.end))
    }

    /// Asks for a cast, which is dropped if it cannot begin by `expires`. `false` if the queue is full.
    pub(crate) fn request(&mut self, spell: Key<SpellDef>, target: Option<EntityId>, expires: Tick) -> bool {
        self.enqueue(Request { spell, target, expires, mark: None })
    }

    fn enqueue(&mut self, request: Request) -> bool {
        let room =
            self.queue.len() < REQUESTS && self.queue.iter().all(|waiting| waiting.spell != request.spell);
        self.queue.extend(room.then_some(request));
        room
    }

    /// Drops the cast under way and those that wait.
    pub(crate) fn stop(&mut self, turn: &mut Turn<'_>) {
        self.queue.clear();
        if let Some(underway) = self.underway.take() {
            turn.emit(&Interrupted { spell: underway.bar.spell }, None);
        }
    }
}

/// Only those with a cast under way or waiting cost anything.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(crate) struct Busy;

/// All that a cast reads and changes.
#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Wielder {
    pub(crate) caster: &'static mut Caster,
    pub(crate) me: &'static Identity,
    pub(crate) body: &'static Body,
    pub(crate) health: &'static Health,
    pub(crate) stats: &'static Stats,
    pub(crate) mana: Option<&'static mut Mana>,
    pub(crate) pools: Option<&'static mut Pools>,
    pub(super) talents: Option<&'static Talents>,
    pub(crate) buffs: &'static mut Buffs,
    pub(crate) combat: &'static mut Combat,
    movement: Option<&'static Movement>,
    busy: Has<Busy>,
}

/// What a spell asks of its caster besides mana and time.
pub(crate) fn allows(
    spell: &SpellDef,
    pools: Option<&Pools>,
    buffs: &Buffs,
    is_fighting: bool,
) -> Result<(), Refusal> {
    match () {
        _ if !Pools::afford(pools, spell) => Err(refusal::NOT_ENOUGH_POINTS),
        _ if spell.requires.is_some_and(|buff| !buffs.has(buff)) => Err(refusal::NEEDS_BUFF),
        _ if spell.peaceful && is_fighting => Err(refusal::IN_A_FIGHT),
        _ => Ok(()),
    }
}

pub(crate) fn knows(content: &Content, body: &Body, talents: Option<&Talents>, spell: Key<SpellDef>) -> bool {
    body.kit(content).is_some_and(|kit| kit.spells.contains(&spell))
        || talents.is_some_and(|it| it.teach(content, spell))
}

/// A refusal, or a fault of a script.
type Attempt = Result<Result<(), Refusal>, throng_kernel::Fault>;

macro_rules! refuse {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(reason) => return Ok(Err(reason)),
        }
    };
}

impl WielderItem<'_, '_> {
    fn is_able(&self) -> Result<(), Refusal> {
        match (self.health.is_alive(), self.stats.stunned) {
            (false, _) => Err(refusal::DEAD),
            (_, true) => Err(refusal::STUNNED),
            _ => Ok(()),
        }
    }

    fn affords(&self, spell: &SpellDef, now: Tick) -> Result<(), Refusal> {
        let has = self.mana.as_ref().map_or(0, |mana| mana.points(now));
        if has < spell.cost.into() {
            return Err(refusal::NOT_ENOUGH_MANA);
        }
        allows(spell, self.pools.as_deref(), &self.buffs, self.combat.is_fighting(now))
    }

    /// Finds the target, and turns to it.
    fn aim(
        &self,
        turn: &mut Turn<'_>,
        spell: &SpellDef,
        Request { target: asked, mark, .. }: Request,
    ) -> Result<(EntityId, Vec3), Refusal> {
        let slack = if self.body.is_avatar() { Tuning::of(turn.map().content()).lag_allowance } else { 0.0 };
        let (aimed, position) =
            (targeting::aim(turn, self.me, spell, (asked, mark), slack)?, turn.pose().position);
        let is_directed = !spell.is_aimed() && spell.area.as_ref().is_some_and(Area::is_directed);
        let faced = asked
            .filter(|_| is_directed)
            .and_then(|id| turn.see(id))
            .filter(|it| self.me.perceives(turn.pose(), it));
        let mark = faced.map_or(aimed.1, |it| it.position());
        if mark.xz() != position.xz() {
            turn.set_pose(Pose { position, facing: heading_of((mark - position).xz()) });
        }
        Ok(aimed)
    }

    fn hastened(&self, turn: &Turn<'_>, seconds: f32) -> ExactTime {
        let pace = HUNDRED + self.stats.thousandths(Stat::Haste);
        ExactTime::span(turn.map(), seconds).times(HUNDRED as u64, pace as u64)
    }

    /// Returns what its amounts are multiplied by.
    fn pay(&mut self, turn: &mut Turn<'_>, key: Key<SpellDef>, spell: &SpellDef, at: ExactTime) -> u8 {
        self.mana
            .iter_mut()
            .filter(|_| spell.cost > 0)
            .for_each(|mana| mana.change(turn, -i64::from(spell.cost)));
        self.caster.cooldowns.start(key, at + ExactTime::span(turn.map(), spell.cooldown), turn.tick());
        self.pools.as_mut().map_or(1, |pools| pools.pay(turn.map().content(), spell))
    }

    fn show_cooldowns(&self, turn: &mut Turn<'_>) {
        if self.body.is_avatar() {
            self.caster.cooldowns.show(turn);
        }
    }

    fn begin(&mut self, turn: &mut Turn<'_>, mut request: Request, spell: &SpellDef) -> Attempt {
        let (map, now) = (turn.map(), turn.tick());
        refuse!(self.is_able().and(self.affords(spell, now)));
        let aimed = refuse!(self.aim(turn, spell, request));
        if spell.is_aimed() {
            // The place is fixed now, so that its target can get away.
            (request.target, request.mark) =
                (None, Some(Mark { at: aimed.1, lag: request.mark.map_or(0, |it| it.lag) }));
        }
        // One that follows at once on a cast or a cooldown begins exactly when that ended.
        let ready = self.caster.ready(request.spell, spell);
        let late = if self.body.is_avatar() { 0 } else { LATE_TICKS };
        let start = if ready.tick() + late >= now { ready } else { ExactTime::at(now) };
        if !spell.ignores_global_cooldown {
            self.caster.cooldowns.global =
                start + self.hastened(turn, Tuning::of(map.content()).global_cooldown);
        }
        let [due, end] = match &spell.channel {
            Some(channel) => [channel.period, channel.duration].map(|it| start + ExactTime::span(map, it)),
            None => [start + self.hastened(turn, spell.cast_time); 2],
        };
        let is_instant = spell.channel.is_none() && end.tick() <= now;
        let mut stacks = 1;
        if is_instant || spell.channel.is_some() {
            stacks = self.pay(turn, request.spell, spell, if is_instant { end } else { start });
            // Or a flood of commands would all land at once.
            self.caster.cooldowns.start(request.spell, ExactTime::start_of(now + 1), now);
        }
        self.show_cooldowns(turn);
        if is_instant {
            if spell.cast_time > 0.0 {
                self.caster.cooldowns.cast_end = end;
            }
            return self.go_off(turn, request, spell, aimed, stacks).map(Ok);
        }
        let name = map.content().name(request.spell).unwrap_or_default();
        let bar = Bar {
            spell: name.into(),
            start: now,
            end: end.tick().max(now),
            channel: spell.channel.is_some(),
        };
        let request =
            Request { target: Some(aimed.0).filter(|&id| id != turn.id()).or(request.target), ..request };
        self.caster.underway =
            Some(Box::new(Underway { bar, request, due, end, place: turn.pose().position, stacks }));
        Ok(Ok(()))
    }

    /// Takes the cast under way further. `Err` ends it.
    fn continue_with(&mut self, turn: &mut Turn<'_>, underway: &mut Underway) -> Attempt {
        let (map, now, Request { spell: key, target, .. }) = (turn.map(), turn.tick(), underway.request);
        let spell =
            refuse!(self.is_able().and(self.body.rank(map.content(), key).ok_or(refusal::UNKNOWN_SPELL)));
        // On a lift, it is its place on the deck that must not change.
        let place = self.movement.and_then(Movement::place_on_deck).unwrap_or(turn.pose().position);
        if now <= underway.bar.start + map.ticks(SETTLE_SECONDS) {
            underway.place = place;
        } else if place.distance(underway.place) > 0.1 {
            return Ok(Err(refusal::MOVED));
        }
        let target_health = target.and_then(|id| turn.see(id)?.get::<Health>());
        if !matches!(spell.target, Aim::Myself | Aim::Fallen)
            && target_health.is_some_and(|health| !health.is_alive())
        {
            return Ok(Err(refusal::TARGET_DEAD));
        }
        if underway.next().is_some_and(|due| now >= due) {
            let aimed = refuse!(self.aim(turn, spell, underway.request));
            if !underway.bar.channel {
                refuse!(self.affords(spell, now));
                underway.stacks = self.pay(turn, key, spell, underway.end);
                self.show_cooldowns(turn);
            }
            let period = spell.channel.as_ref().map(|channel| ExactTime::span(map, channel.period));
            underway.due = underway.due + period.unwrap_or(underway.end);
            self.go_off(turn, underway.request, spell, aimed, underway.stacks)?;
        }
        Ok(Ok(()))
    }

    fn refuse(&self, turn: &mut Turn<'_>, spell: &str, Refusal { code, reason }: Refusal) {
        if self.body.is_avatar() {
            turn.emit(&Refused { spell: spell.into(), reason: reason.into(), code: code.into() }, None);
        }
    }

    /// Does all that is due in this tick. It may be called again in the same one.
    pub(crate) fn advance(&mut self, turn: &mut Turn<'_>) -> Outcome {
        let (content, now) = (turn.map().content(), turn.tick());
        if let Some(mut underway) = self.caster.underway.take() {
            match self.continue_with(turn, &mut underway)? {
                Ok(()) if now < underway.bar.end || underway.next().is_some() => {
                    self.caster.underway = Some(underway)
                }
                Ok(()) => self.caster.cooldowns.cast_end = underway.end,
                Err(reason) => {
                    self.refuse(turn, &underway.bar.spell, reason);
                    turn.emit(&Interrupted { spell: underway.bar.spell }, None);
                }
            }
        }
        while let Some(&request) = self.caster.queue.first() {
            let spell = self.body.rank(content, request.spell);
            // A channel that began late may still owe a pulse after its end.
            let free = if self.caster.is_casting() { now + 1 } else { 0 };
            let ready = spell.map_or(0, |spell| self.caster.ready_at(request.spell, spell).max(free));
            if (now + 1..=request.expires).contains(&ready) {
                turn.wake_at(ready);
                break;
            }
            self.caster.queue.remove(0);
            let begun = match spell {
                Some(spell) if ready <= now => self.begin(turn, request, spell)?,
                _ => Err(refusal::NOT_READY),
            };
            begun.unwrap_or_else(|reason| {
                self.refuse(turn, content.name(request.spell).unwrap_or_default(), reason)
            });
        }
        if let Some(underway) = &self.caster.underway {
            let watch = if underway.bar.channel { now + WATCH_TICKS } else { Tick::MAX };
            turn.wake_at(underway.next().unwrap_or(underway.bar.end).min(watch));
        }
        if !self.busy && !self.caster.is_idle() {
            turn.insert(Busy);
        }
        Ok(())
    }

    fn command(
        &mut self,
        turn: &mut Turn<'_>,
        name: &str,
        target: Option<EntityId>,
        mark: Option<Mark>,
    ) -> Outcome {
        self.admit(turn, Key::new(name), target, mark)
            .unwrap_or_else(|reason| self.refuse(turn, name, reason));
        self.advance(turn)
    }

    fn admit(
        &mut self,
        turn: &mut Turn<'_>,
        key: Key<SpellDef>,
        target: Option<EntityId>,
        mark: Option<Mark>,
    ) -> Result<(), Refusal> {
        let (map, now, content) = (turn.map(), turn.tick(), turn.map().content());
        let is_known = knows(content, self.body, self.talents, key);
        let Some(spell) = self.body.rank(map.content(), key).filter(|_| is_known) else {
            // It may have been asked for before the talent was unlearnt.
            if !content.all::<TalentDef>().any(|(_, talent)| talent.spells.contains(&key)) {
                conduct::report(turn, "cast a spell that its class lacks");
            }
            return Err(refusal::UNKNOWN_SPELL);
        };
        self.is_able()?;
        if self.body.level() < spell.level {
            return Err(refusal::LEVEL_TOO_LOW);
        }
        self.caster.target = perceived(turn, self.me, target).or(self.caster.target);
        let (soon, later) = (now + map.ticks(QUEUE_SECONDS), now + map.ticks(2.0 * QUEUE_SECONDS));
        let taken = self.caster.ready_at(key, spell) <= soon
            && self.caster.enqueue(Request { spell: key, target, expires: later, mark });
        if taken { Ok(()) } else { Err(refusal::NOT_READY) }
    }
}

fn perceived(turn: &Turn<'_>, me: &Identity, target: Option<EntityId>) -> Option<EntityId> {
    target
        .filter(|&id| turn.see(id).is_some_and(|other| id == turn.id() || me.perceives(turn.pose(), &other)))
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<SpellDef>();
    registry
        .component::<Caster>("casting")
        .target_field("target", |caster| caster.target)
        .field("bar", Audience::Everyone, |caster| caster.underway.as_ref().map(|it| it.bar.clone()))
        .observed()
        .transient()
        .saved_at(
            |caster, now| caster.cooldowns.save(now),
            |caster, saved, now| caster.cooldowns.load(saved, now),
        );
    registry.component::<Busy>("busy");
    registry.message::<Interrupt>("interrupt");
    registry.command::<Cast>("cast", Delivery::Stream);
    registry.command::<CastAt>("cast_at", Delivery::Stream);
    registry.command::<Stop>("stop_casting", Delivery::Stream);
    registry.command::<Select>("select", Delivery::Stream);
    registry.event::<WasCast>("cast", Audience::Everyone);
    registry.event::<Interrupted>("interrupted", Audience::Everyone);
    registry.event::<Refused>("cast_refused", Audience::Owner);

    registry.on_message::<Interrupt, Wielder>("be_interrupted", |turn, _, Interrupt(lock), mut wielder| {
        if let Some(spell) = wielder.caster.underway.as_ref().map(|it| it.request.spell) {
            wielder.caster.cooldowns.start(spell, ExactTime::at(turn.tick() + lock), turn.tick());
            wielder.caster.stop(turn);
            wielder.show_cooldowns(turn);
        }
        Ok(())
    });
    registry.on_command::<Stop, &mut Caster>("stop_casting", |turn, _, mut caster| {
        caster.stop(turn);
        Ok(())
    });
    registry.on_command::<Select, (&mut Caster, &Identity)>("select", |turn, select, (mut caster, me)| {
        caster.target = perceived(turn, me, select.target);
        Ok(())
    });
    registry.on_command::<Cast, Wielder>("cast", |turn, cast, mut wielder| {
        wielder.command(turn, &cast.spell, cast.target, None)
    });
    registry.on_command::<CastAt, Wielder>("cast_at", |turn, CastAt { spell, at, seen }, mut wielder| {
        let most = turn.map().ticks(Tuning::of(turn.map().content()).rewind);
        let lag = (((turn.tick() - 1) as u32).wrapping_sub(seen) as i32).clamp(0, most as i32) as u8;
        // A point beyond every map would overflow.
        wielder.command(
            turn,
            &spell,
            None,
            Some(Mark { at: at.clamp(Vec3::splat(-1e6), Vec3::splat(1e6)), lag }),
        )
    });
    registry.rule::<(&Busy, Wielder)>("go_on_casting", |turn, (_, mut wielder)| {
        wielder.advance(turn)?;
        if wielder.caster.is_idle() {
            turn.remove::<Busy>();
        }
        Ok(())
    });
    registry.on_message::<Refreshed, &Caster>("show_cooldowns", |turn, _, _, caster| {
        caster.cooldowns.show(turn);
        Ok(())
    });
}
