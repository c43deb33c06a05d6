//! All that a rule can see and do.

use std::any::type_name;

use glam::{Vec3, Vec3Swizzles};
use serde::Serialize;
use throng_schema::{
    Audience, Cell, EntityId, Event, EventId, Payload, Pose, Tick, encode,
    limits::{EVENT_BYTES, OWNER_EVENT_BYTES},
};

use super::{
    Blueprint, ChildGone, Dice, Intent, Notice, OpId, Outbound, Proposal, Purpose, Slot, State,
    blueprint::Edit,
    component,
    mail::Letter,
    node::{Actor, Fate, Scope},
    shape::ComponentIndex,
    view::{Figure, Roster},
};
use crate::{
    Map,
    limits::{MESSAGE_BYTES, OBJECT_KEY_BYTES, OUTPUTS},
    simulation::Role,
};

/// Rounding may make a full step, or a spot at the very edge of the range, this much too long.
const SLACK: f32 = 0.01;

pub(super) enum Out {
    /// With the cell that will own the receiver, if that is a neighbouring one.
    Letter(Option<Cell>, Letter),
    Event(Event),
    Notice(Notice),
}

/// What entities have sent in this tick. None of it counts if its sender faults.
#[derive(Default)]
pub(super) struct Outbox {
    pub(super) sent: Vec<(Slot, Out)>,
    pub(super) births: Vec<(Slot, Blueprint)>,
    /// Each with its component's place in the registry.
    pub(super) edits: Vec<(Slot, ComponentIndex, Edit)>,
}

impl Outbox {
    pub(super) fn append(&mut self, other: &mut Self) {
        self.sent.append(&mut other.sent);
        self.births.append(&mut other.births);
        self.edits.append(&mut other.edits);
    }
}

/// Another entity, as it was at the end of the last tick.
#[derive(Clone, Copy)]
pub struct Neighbour<'a> {
    scope: &'a Scope,
    slot: Slot,
    figure: &'a Figure,
}

impl<'a> Neighbour<'a> {
    /// Its id.
    pub fn id(&self) -> EntityId {
        self.figure.id
    }

    /// Its pose.
    pub fn pose(&self) -> Pose {
        self.figure.pose
    }

    /// Its position.
    pub fn position(&self) -> Vec3 {
        self.figure.pose.position
    }

    /// Whether it is a player's avatar.
    pub fn is_player(&self) -> bool {
        self.figure.player
    }

    /// Its component, which must be registered as [observed](crate::ComponentBuilder::observed).
    pub fn get<C: State>(&self) -> Option<&'a C> {
        let column = &*self.scope.view.columns[index::<C>(self.scope, Role::Component)];
        component::observed(column, self.slot)
            .unwrap_or_else(|()| panic!("{} is not observed", type_name::<C>()))
    }
}

#[inline]
fn index<T: 'static>(scope: &Scope, role: Role) -> usize {
    scope.game.registry().index::<T>(role).unwrap_or_else(|cause| panic!("{cause}")).into()
}

/// One entity's turn.
///
/// Misuse, such as a type that is not registered or a step past the limit, panics. Like any panic in a
/// rule, that removes this entity alone.
pub struct Turn<'a> {
    scope: &'a Scope,
    slot: Slot,
    actor: &'a mut Actor,
    outbox: &'a mut Outbox,
    /// Counted for each run of a rule: a limit for the tick would let a crowd's blows fault their victim.
    outputs: u32,
}

impl<'a> Turn<'a> {
    #[inline]
    pub(super) fn new(scope: &'a Scope, slot: Slot, actor: &'a mut Actor, outbox: &'a mut Outbox) -> Self {
        Self { scope, slot, actor, outbox, outputs: 0 }
    }

    #[inline]
    fn figure(&self) -> &'a Figure {
        &self.scope.view.figures[self.slot as usize]
    }

    /// This entity.
    #[inline]
    pub fn id(&self) -> EntityId {
        self.figure().id
    }

    /// The tick that is running.
    #[inline]
    pub fn tick(&self) -> Tick {
        self.scope.tick
    }

    /// Whether the host [cannot keep up](crate::Input::Overloaded). A rule should then put off what can wait.
    #[inline]
    pub fn is_overloaded(&self) -> bool {
        self.scope.is_overloaded
    }

    /// The map, with its terrain and the content.
    #[inline]
    pub fn map(&self) -> &'a Map {
        &self.scope.map
    }

    /// What a plugin has [provided](crate::Registry::provide).
    #[inline]
    pub fn provided<T: 'static>(&self) -> Option<&'a T> {
        self.scope.game.registry().provided()
    }

    /// This entity's pose, with this tick's moves so far.
    #[inline]
    pub fn pose(&self) -> Pose {
        self.actor.pose
    }

    /// Moves or turns. One tick's moves together go at most [`Map::longest_step`].
    #[inline]
    pub fn set_pose(&mut self, pose: Pose) {
        let step = pose.position.xz().distance(self.figure().pose.position.xz());
        let allowed = step <= self.map().longest_step() + SLACK || self.actor.travelling;
        assert!(
            allowed && pose.position.is_finite(),
            "a step of {step} m to {}; teleport instead",
            pose.position
        );
        self.actor.pose = pose;
    }

    /// Whether this entity may go there: not if it is a player, and the place is in another cell that is
    /// [full](crate::Input::Density). Cells beyond the interaction range may pass for having room.
    #[inline]
    pub fn may_enter(&self, position: Vec3) -> bool {
        if self.scope.cap.is_none() || !self.figure().player {
            return true;
        }
        let cell = self.map().cell_at(position.xz());
        cell == self.figure().cell || !cell.touches(self.actor.cell) || !self.scope.is_full(cell)
    }

    /// Moves any distance. The entity is nowhere at the end of this tick, and there in the next.
    pub fn teleport(&mut self, pose: Pose) {
        self.actor.travelling = true;
        self.set_pose(pose);
    }

    /// Random numbers that depend only on the seed, this entity, the tick, the purpose, and how many
    /// times the entity has asked in this tick.
    pub fn dice(&mut self, purpose: &str) -> Dice {
        self.actor.draws += 1;
        Dice::keyed(purpose, &[self.scope.seed, self.id().to_bits(), self.tick(), self.actor.draws.into()])
    }

    /// An entity within the interaction range. An id of one that is gone gives `None` for ever.
    pub fn see(&self, id: EntityId) -> Option<Neighbour<'a>> {
        let (slot, figure) = self.scope.view.find(id, self.actor.cell)?;
        let distance = figure.pose.position.xz().distance(self.pose().position.xz());
        let seen = !figure.hidden && distance <= self.map().interaction_range();
        seen.then_some(Neighbour { scope: self.scope, slot, figure })
    }

    /// The entity within the interaction range whose [keyed](crate::ComponentBuilder::keyed) component has this key.
    /// Of several, it is the one with the lowest id. It costs no more in a crowd.
    pub fn find<C: State>(&self, key: u64) -> Option<Neighbour<'a>> {
        let view = &self.scope.view;
        let slots = component::keyed::<C>(&*view.columns[index::<C>(self.scope, Role::Component)], key);
        let slots = slots.unwrap_or_else(|()| panic!("{} is not keyed", type_name::<C>()));
        slots.iter().filter_map(|&slot| self.see(view.figures[slot as usize].id)).min_by_key(Neighbour::id)
    }

    /// The others within a horizontal radius, which is at most the interaction range, nearest first.
    pub fn within(&self, radius: f32) -> Vec<Neighbour<'a>> {
        self.gather(&self.scope.view.visible, radius)
    }

    /// The players among [`within`](Self::within).
    pub fn players_within(&self, radius: f32) -> Vec<Neighbour<'a>> {
        self.gather(&self.scope.view.players, radius)
    }

    /// Whether [`players_within`](Self::players_within) has anyone, at no cost for a crowd.
    pub fn is_player_within(&self, radius: f32) -> bool {
        self.scan(&self.scope.view.players, radius).next().is_some()
    }

    #[inline]
    fn scan(&self, roster: &'a Roster, radius: f32) -> impl Iterator<Item = Slot> {
        let (map, centre) = (self.map(), self.pose().position.xz());
        let radius = radius.clamp(0.0, map.interaction_range());
        let cells = map.cells_near(centre, radius).filter(|cell| cell.touches(self.actor.cell));
        let members = cells.flat_map(move |cell| roster.of(map.cell_index(cell)));
        let near = members.filter(move |member| member.place().distance_squared(centre) <= radius * radius);
        near.map(|member| member.slot).filter(|&slot| slot != self.slot)
    }

    fn gather(&self, roster: &'a Roster, radius: f32) -> Vec<Neighbour<'a>> {
        let (scope, centre, mut found) = (self.scope, self.pose().position.xz(), Vec::new());
        self.scan(roster, radius).for_each(|slot| {
            found.push(Neighbour { scope, slot, figure: &scope.view.figures[slot as usize] })
        });
        // The bits of a float that is not negative sort as it does.
        found.sort_unstable_by_key(|other| {
            (other.position().xz().distance_squared(centre).to_bits(), other.id())
        });
        found
    }

    fn next_seq(&mut self) -> u32 {
        (self.outputs, self.actor.outputs) = (self.outputs + 1, self.actor.outputs + 1);
        assert!(
            self.outputs <= OUTPUTS,
            "more than {OUTPUTS} messages, events and spawns from one run of a rule"
        );
        self.actor.outputs
    }

    #[inline]
    fn encode_message<M: Serialize + 'static>(&self, message: &M) -> (u16, Payload) {
        let (kind, payload) = (index::<M>(self.scope, Role::Message) as u16, encode(message));
        assert!(
            payload.len() <= MESSAGE_BYTES,
            "a message of {} bytes; the limit is {MESSAGE_BYTES}",
            payload.len()
        );
        (kind, payload)
    }

    /// Sends a message, which arrives in the next tick; a tick later if the receiver is teleporting.
    pub fn send<M: Serialize + 'static>(&mut self, to: EntityId, message: &M) {
        let (kind, payload) = self.encode_message(message);
        let letter = Letter { to, from: self.id(), sent: self.tick(), seq: self.next_seq(), kind, payload };
        let cell = self.scope.view.find(to, self.actor.cell).map(|(_, figure)| figure.cell);
        self.outbox.sent.push((self.slot, Out::Letter(cell, letter)));
    }

    /// Tells clients that something happened to this entity, perhaps with another as a party.
    pub fn emit<E: Serialize + 'static>(&mut self, event: &E, other: Option<EntityId>) {
        let (kind, payload) = (index::<E>(self.scope, Role::Event), encode(event));
        let spec = &self.scope.game.schema().events[kind];
        let limit = if spec.audience == Audience::Everyone { EVENT_BYTES } else { OWNER_EVENT_BYTES };
        assert!(
            payload.len() <= limit,
            "the event `{}` has {} bytes; the limit is {limit}",
            spec.name,
            payload.len()
        );
        spec.ty.check(&payload).unwrap_or_else(|error| panic!("the event `{}`: {error}", spec.name));
        self.next_seq();
        let event = Event::new(EventId(kind as u16), self.actor.cell, self.id(), other, payload);
        self.outbox.sent.push((self.slot, Out::Event(event)));
    }

    /// Asks the store to change this avatar's valuables. The answer comes as [`Settled`](crate::Settled).
    pub fn transact(&mut self, changes: Vec<(String, i64)>, reason: &str) -> OpId {
        self.intend(changes, reason, None)
    }

    /// Accepts a proposal. It is then answered as a [`transact`](Self::transact) is.
    pub fn agree(&mut self, proposal: &Proposal) -> OpId {
        self.intend(proposal.changes.clone(), &proposal.reason, Some(proposal.deal))
    }

    /// Refuses a proposal, with the code `declined`.
    pub fn decline(&mut self, proposal: &Proposal, reason: &str) {
        self.decline_with_code(proposal, "declined", reason);
    }

    /// Refuses a proposal, with a code that clients can act on, such as `bags_full`.
    pub fn decline_with_code(&mut self, proposal: &Proposal, code: &str, reason: &str) {
        let (avatar, deal) = (self.id(), proposal.deal);
        self.notify(Notice::Declined { avatar, deal, reason: reason.to_owned(), code: code.to_owned() });
    }

    /// Sends a message to the service that hears its name. The host repeats it until that one answers.
    pub fn report<M: Serialize + 'static>(&mut self, message: &M) {
        self.send_out(Purpose::Report, message);
    }

    /// Has the store keep a message under a key of the whole realm, for [`load_object`](Self::load_object).
    pub fn store_object<M: Serialize + 'static>(&mut self, key: &str, state: &M) {
        self.send_out(Purpose::Store(object_key(key)), state);
    }

    /// Has the message that was last stored under a key sent to this entity, or `default` if there is none.
    pub fn load_object<M: Serialize + 'static>(&mut self, key: &str, default: &M) {
        self.send_out(Purpose::Load(object_key(key)), default);
    }

    fn send_out<M: Serialize + 'static>(&mut self, purpose: Purpose, message: &M) {
        let (kind, payload) = self.encode_message(message);
        let name =
            self.scope.game.registry().named("message").nth(kind.into()).unwrap_or_default().to_owned();
        let outbound = Outbound { entity: self.id(), seq: self.next_seq(), purpose, name, payload };
        self.outbox.sent.push((self.slot, Out::Notice(Notice::Outbound(outbound))));
    }

    /// Asks the host to take this avatar to another map: to a point on it, or to its entry.
    pub fn travel(&mut self, map: &str, at: Option<Vec3>) {
        self.notify(Notice::Travel { avatar: self.id(), map: map.to_owned(), at });
    }

    /// Reports that this avatar's client gave an input that no honest one would, however it lags.
    pub fn suspect(&mut self, cause: &str) {
        self.notify(Notice::Suspicion { avatar: self.id(), cause: cause.to_owned() });
    }

    /// Reports a mistake in the content, which the host logs as an error. The entity goes on. It never
    /// faults: once the entity has sent [`OUTPUTS`] things in this tick, further warnings are dropped.
    pub fn warn(&mut self, cause: &str) {
        if self.actor.outputs < OUTPUTS {
            self.actor.outputs += 1;
            let warning = Notice::Warning { entity: self.id(), cause: cause.to_owned() };
            self.outbox.sent.push((self.slot, Out::Notice(warning)));
        }
    }

    fn intend(&mut self, changes: Vec<(String, i64)>, reason: &str, deal: Option<u64>) -> OpId {
        let op = OpId { tick: self.tick(), seq: self.actor.outputs + 1 };
        self.notify(Notice::Intent(Intent {
            avatar: self.id(),
            op,
            changes,
            reason: reason.to_owned(),
            deal,
        }));
        op
    }

    fn notify(&mut self, notice: Notice) {
        assert!(self.figure().player, "only a player's avatar can ask this of the host");
        self.next_seq();
        self.outbox.sent.push((self.slot, Out::Notice(notice)));
    }

    /// Makes an entity within the interaction range, whose first turn is in the next tick.
    pub fn spawn(&mut self, blueprint: Blueprint) {
        self.give_birth(blueprint, false);
    }

    /// As [`spawn`](Self::spawn), and this entity gets one [`ChildGone`] when that one goes, even by a fault.
    pub fn spawn_child(&mut self, blueprint: Blueprint) {
        self.give_birth(blueprint, true);
    }

    fn give_birth(&mut self, mut blueprint: Blueprint, child: bool) {
        blueprint.check(self.scope.game.registry()).unwrap_or_else(|cause| panic!("{cause}"));
        let distance = blueprint.pose.position.xz().distance(self.pose().position.xz());
        assert!(
            distance <= self.map().interaction_range() + SLACK,
            "a spawn {distance} m away is out of range"
        );
        self.next_seq();
        blueprint.parent = child.then(|| self.id());
        self.outbox.births.push((self.slot, blueprint));
    }

    /// Sends [`ChildGone`] to this entity's parent now, and not when it goes.
    pub fn disown(&mut self) {
        if let Some(parent) = self.actor.parent.filter(|_| !self.actor.disowned) {
            self.actor.disowned = true;
            self.send(parent, &ChildGone);
        }
    }

    /// Removes this entity at the end of the tick; no further rule runs for it. An avatar is saved first.
    pub fn despawn(&mut self) {
        self.actor.fate = Fate::Gone;
    }

    /// Adds or replaces a component of this entity, once this rule has run for all.
    pub fn insert<C: State>(&mut self, component: C) {
        component::round_trip(&component).unwrap_or_else(|cause| panic!("{cause}"));
        self.edit::<C>(Box::new(|entity| {
            entity.insert(component);
        }));
    }

    /// Removes a component of this entity, once this rule has run for all.
    pub fn remove<C: State>(&mut self) {
        self.edit::<C>(Box::new(|entity| {
            entity.remove::<C>();
        }));
    }

    fn edit<C: State>(&mut self, edit: Edit) {
        let component = index::<C>(self.scope, Role::Component) as ComponentIndex;
        self.outbox.edits.push((self.slot, component, edit));
    }

    /// Asks for a turn at `tick`, or in the next one if that has come. Every turn forgets what the last
    /// asked for, so ask in a [`rule`](crate::Registry::rule), which runs in each.
    #[inline]
    pub fn wake_at(&mut self, tick: Tick) {
        self.actor.wake_at = self.actor.wake_at.min(tick.max(self.tick() + 1));
    }

    /// Asks for a turn within six ticks of a player being in this radius, at most the interaction range.
    /// It too is forgotten at the next turn.
    pub fn wake_near_player(&mut self, radius: f32) {
        self.actor.watch = self.actor.watch.max(radius).min(self.map().interaction_range());
    }
}

fn object_key(key: &str) -> String {
    assert!(
        key.len() <= OBJECT_KEY_BYTES && !key.contains('\0'),
        "an object's key is text of at most {OBJECT_KEY_BYTES} bytes"
    );
    key.to_owned()
}
