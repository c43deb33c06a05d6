//! How an avatar's commands are answered: refusals, how often the dear ones may come, and reports of
//! those that no honest client sends.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Neighbour, Outcome, Registry, Reloaded, Turn};
use throng_schema::{Audience, Delivery, EntityId, Tick, record};

use crate::base::{
    exact_time::Throttle,
    health::Health,
    identity::Identity,
    refusal::{self, Refusal},
    sight,
    tuning::Tuning,
};

/// After a reload, clients act on the old content until they have fetched the new.
const EXCUSE_SECONDS: f32 = 60.0;

/// What an avatar may do only so often.
#[derive(Clone, Copy)]
pub(crate) enum Chore {
    Report,
    Refresh,
    Talk,
    Drop,
    Use,
    Unstuck,
    Interact,
}

/// The cooldown of each chore.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Conduct([Throttle; 7]);

impl Conduct {
    pub(crate) fn ready_at(&self, chore: Chore) -> Tick {
        self.0[chore as usize].ready_at()
    }

    pub(crate) fn allows(&self, turn: &Turn<'_>, chore: Chore) -> Result<(), Refusal> {
        if turn.tick() >= self.ready_at(chore) { Ok(()) } else { Err(refusal::NOT_READY) }
    }

    pub(crate) fn rest(&mut self, turn: &Turn<'_>, chore: Chore, seconds: f32) {
        self.0[chore as usize].start(turn.map(), turn.tick(), seconds);
    }
}

/// The ticks that are left of the cooldowns which a logout must not end.
#[derive(Serialize, Deserialize)]
struct Saved {
    item: Tick,
    unstuck: Tick,
}

#[derive(Serialize, Deserialize)]
struct Misconduct(String);

/// Counts an impossible input, at most one a second.
pub(crate) fn report(turn: &mut Turn<'_>, cause: &str) {
    turn.send(turn.id(), &Misconduct(cause.to_owned()));
}

record! {
    #[derive(Serialize)]
    struct Refused { command: String, reason: String, code: String }
}

/// Tells the player why a command failed, if it did.
pub(crate) fn answer(turn: &mut Turn<'_>, command: &str, result: Result<(), Refusal>) -> Outcome {
    result.or_else(|Refusal { code, reason }| refuse(turn, command, code, reason))
}

pub(crate) fn refuse(turn: &mut Turn<'_>, command: &str, code: &str, reason: &str) -> Outcome {
    turn.emit(&Refused { command: command.into(), reason: reason.into(), code: code.into() }, None);
    Ok(())
}

/// Something that a living avatar can handle or speak to.
pub(crate) fn at_hand<'a>(turn: &Turn<'a>, health: &Health, id: EntityId) -> Result<Neighbour<'a>, Refusal> {
    let me = turn.see(turn.id()).and_then(|me| me.get::<Identity>());
    let is_there =
        |other: &Neighbour<'_>| health.is_alive() && me.is_none_or(|me| me.perceives(turn.pose(), other));
    let (map, other) = (turn.map(), turn.see(id).filter(is_there));
    let other = other.ok_or(if health.is_alive() { refusal::NO_SUCH_TARGET } else { refusal::DEAD })?;
    let tuning = Tuning::of(map.content());
    sight::check_reach(turn, turn.pose().position, other.position(), tuning.reach + tuning.lag_allowance)?;
    Ok(other)
}

record! {
    #[derive(Deserialize)]
    struct Refresh {}
}

/// An avatar's message to itself: tell the client all that it learns only from events.
#[derive(Serialize, Deserialize)]
pub(crate) struct Refreshed;

/// A refresh that came too soon after the last. It waits, since a new connection depends on it.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct Stale;

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Conduct>("conduct").transient().saved_at(
        |conduct, now| {
            let [item, unstuck] =
                [Chore::Use, Chore::Unstuck].map(|it| conduct.ready_at(it).saturating_sub(now));
            Saved { item, unstuck }
        },
        |conduct, Saved { item, unstuck }, now| {
            for (chore, left) in
                [(Chore::Use, item), (Chore::Unstuck, unstuck)].into_iter().filter(|it| it.1 > 0)
            {
                conduct.0[chore as usize] = Throttle::until(now.saturating_add(left));
            }
        },
    );
    registry.component::<Stale>("stale");
    registry.message::<Misconduct>("misconduct");
    registry.message::<Refreshed>("refreshed");
    registry.command::<Refresh>("refresh", Delivery::Stream);
    registry.event::<Refused>("refused", Audience::Owner);

    registry.on_message::<Reloaded, &mut Conduct>("excuse", |turn, _, _, mut conduct| {
        conduct.rest(turn, Chore::Report, EXCUSE_SECONDS);
        Ok(())
    });
    registry.on_message::<Misconduct, &mut Conduct>("report", |turn, _, Misconduct(cause), mut conduct| {
        if conduct.allows(turn, Chore::Report).is_ok() {
            conduct.rest(turn, Chore::Report, 1.0);
            turn.suspect(&cause);
        }
        Ok(())
    });
    registry.on_command::<Refresh, &Conduct>("ask_to_refresh", |turn, _, _| {
        turn.insert(Stale);
        Ok(())
    });
    registry.rule::<(&Stale, &mut Conduct)>("refresh", |turn, (_, mut conduct)| {
        if conduct.allows(turn, Chore::Refresh).is_ok() {
            conduct.rest(turn, Chore::Refresh, 1.0);
            turn.send(turn.id(), &Refreshed);
            turn.remove::<Stale>();
        } else {
            turn.wake_at(conduct.ready_at(Chore::Refresh));
        }
        Ok(())
    });
}
