//! Duels: two players who agree to it are enemies until one is down to a point of health.
//!
//! Each has its own side of the duel, and reads the other's. So neither can be left in a duel that the other has left.

use bevy_ecs::component::Component;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use throng_kernel::{Registry, Turn};
use throng_schema::{Audience, Delivery, EntityId, Tick, record};

use crate::{
    base::{
        conduct,
        health::Health,
        identity::Identity,
        refusal::{self, Refusal},
        sight::{ABSENCE_TICKS, check_reach, living_stance},
    },
    combat::{buffs::Buffs, fighting::Combat},
};

/// Metres within which one challenges, and from its start within which one must stay.
const METRES: f32 = 30.0;
/// Seconds for which a challenge stands; before a duel begins; and after it in which what is in flight still spares.
const CHALLENGE_SECONDS: f32 = 30.0;
const COUNTDOWN_SECONDS: f32 = 3.0;
const TRUCE_SECONDS: f32 = 10.0;
/// Seconds from one challenge to the next, so that they cannot be used to pester.
const REST_SECONDS: f32 = 2.0;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Round {
    Challenge,
    Countdown,
    Fight,
    Won,
    Lost,
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(crate) struct Duel {
    rival: EntityId,
    round: Round,
    /// When that round began, and when the rival was last seen in the duel.
    since: Tick,
    seen: Tick,
    centre: Vec3,
}

record! {
    #[derive(Deserialize)]
    struct Challenge { target: EntityId }
}

record! {
    #[derive(Deserialize)]
    struct Yield {}
}

record! {
    /// Its other party is the rival.
    #[derive(Serialize)]
    struct Shown { state: String }
}

/// The message "I challenge you".
#[derive(Serialize, Deserialize)]
struct Challenged;

fn show(turn: &mut Turn<'_>, state: &str, rival: EntityId) {
    turn.emit(&Shown { state: state.into() }, Some(rival));
}

impl Duel {
    /// Whether a blow must leave a point of health.
    pub(crate) fn spares(&self, turn: &Turn<'_>, attacker: EntityId) -> bool {
        let principal = || Some(turn.see(attacker)?.get::<Identity>()?.labels()?.principal);
        self.round != Round::Challenge
            && (attacker == self.rival || principal() == Some(self.rival.to_bits()))
    }

    /// The round that it must go on to, if any.
    fn next(&mut self, turn: &Turn<'_>, health: &Health) -> Option<Round> {
        let (now, theirs) = (turn.tick(), turn.see(self.rival).and_then(|it| it.get::<Self>()));
        let theirs = theirs.filter(|it| it.rival == turn.id()).map(|it| it.round);
        self.seen = if theirs.is_some() { now } else { self.seen };
        match (self.round, theirs) {
            (Round::Challenge, Some(Round::Challenge | Round::Countdown)) => Some(Round::Countdown),
            (Round::Challenge | Round::Won | Round::Lost, _) => None,
            (_, Some(Round::Lost)) => Some(Round::Won),
            _ if now > self.seen + 3 * ABSENCE_TICKS => Some(Round::Won),
            (Round::Fight, _) if health.current() <= 1 => Some(Round::Lost),
            _ if turn.pose().position.distance(self.centre) > METRES => Some(Round::Lost),
            (Round::Countdown, _) if self.has_lasted(turn, COUNTDOWN_SECONDS) => Some(Round::Fight),
            _ => None,
        }
    }

    fn has_lasted(&self, turn: &Turn<'_>, seconds: f32) -> bool {
        turn.tick() >= self.since + turn.map().ticks(seconds)
    }

    fn begin(&mut self, turn: &mut Turn<'_>, round: Round, me: &mut Identity, buffs: &mut Buffs) {
        (self.round, self.since) = (round, turn.tick());
        let number = if round == Round::Fight { self.rival.max(turn.id()).to_bits() } else { 0 };
        me.relabel(turn, |labels| labels.duel = number);
        let state = match round {
            Round::Challenge | Round::Countdown => "countdown",
            Round::Fight => "begun",
            Round::Won => "won",
            Round::Lost => "lost",
        };
        match round {
            Round::Countdown => self.centre = turn.pose().position,
            Round::Won | Round::Lost => buffs.end_harm_from(turn, self.rival),
            _ => {}
        }
        show(turn, state, self.rival);
    }
}

fn challenge(
    turn: &mut Turn<'_>,
    (me, health, combat, duel): (&Identity, &Health, &Combat, Option<&Duel>),
    rival: EntityId,
) -> Result<(), Refusal> {
    let (now, centre) = (turn.tick(), turn.pose().position);
    let other =
        turn.see(rival).filter(|it| rival != turn.id() && it.is_player() && me.perceives(turn.pose(), it));
    let other = other.ok_or(refusal::NO_SUCH_TARGET)?;
    check_reach(turn, centre, other.position(), METRES)?;
    let is_free =
        |duel: Option<&Duel>| duel.is_none_or(|it| !matches!(it.round, Round::Countdown | Round::Fight));
    let is_safe = |it: &Identity| it.labels().is_some_and(|labels| labels.is_safe);
    let may_fight =
        living_stance(turn.map(), me, &other).is_some() && !is_safe(me) && !other.get().is_some_and(is_safe);
    match () {
        _ if !health.is_alive() => return Err(refusal::DEAD),
        _ if combat.is_fighting(now) => return Err(refusal::IN_A_FIGHT),
        _ if !may_fight || !is_free(duel) || !is_free(other.get()) => return Err(refusal::CANNOT_DUEL),
        _ if duel.is_some_and(|it| !it.has_lasted(turn, REST_SECONDS)) => return Err(refusal::NOT_READY),
        _ => {}
    }
    turn.insert(Duel { rival, round: Round::Challenge, since: now, seen: now, centre });
    turn.send(rival, &Challenged);
    Ok(())
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Duel>("duel").observed();
    registry.message::<Challenged>("challenged");
    registry.command::<Challenge>("duel", Delivery::Stream);
    registry.command::<Yield>("yield", Delivery::Stream);
    registry.event::<Shown>("duel", Audience::Owner);

    registry.on_command::<Challenge, (&Identity, &Health, &Combat, Option<&Duel>)>(
        "duel",
        |turn, Challenge { target }, me| {
            let result = challenge(turn, me, target);
            conduct::answer(turn, "duel", result)
        },
    );
    registry.on_message::<Challenged, Option<&Duel>>("be_challenged", |turn, from, _, duel| {
        if duel.is_none_or(|duel| duel.rival != from || matches!(duel.round, Round::Won | Round::Lost)) {
            show(turn, "challenged", from);
        }
        Ok(())
    });
    registry.on_command::<Yield, (&mut Duel, &mut Identity, &mut Buffs)>(
        "yield",
        |turn, _, (mut duel, mut me, mut buffs)| {
            match duel.round {
                Round::Challenge => turn.remove::<Duel>(),
                Round::Countdown | Round::Fight => duel.begin(turn, Round::Lost, &mut me, &mut buffs),
                Round::Won | Round::Lost => {}
            }
            Ok(())
        },
    );
    registry.rule::<(&mut Duel, &Health, &mut Identity, &mut Buffs)>(
        "fight_duel",
        |turn, (mut duel, health, mut me, mut buffs)| {
            if let Some(round) = duel.next(turn, health) {
                duel.begin(turn, round, &mut me, &mut buffs);
            }
            let seconds = match duel.round {
                Round::Challenge => CHALLENGE_SECONDS,
                Round::Won | Round::Lost => TRUCE_SECONDS,
                Round::Countdown | Round::Fight => {
                    turn.wake_at(0);
                    return Ok(());
                }
            };
            if duel.has_lasted(turn, seconds) {
                turn.remove::<Duel>();
            }
            turn.wake_at(duel.since + turn.map().ticks(seconds));
            Ok(())
        },
    );
}
