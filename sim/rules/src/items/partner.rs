//! The mob with which a player talks or deals.

use throng_kernel::{Key, Turn};
use throng_schema::EntityId;

use crate::{
    base::{
        conduct,
        faction::Stance,
        health::Health,
        identity::Identity,
        refusal::{self, Refusal},
        tuning::Tuning,
    },
    definitions::{economy::Economy, mob::MobDef},
};

/// A living mob at hand that is not hostile.
pub(crate) fn partner<'a>(
    turn: &Turn<'a>,
    health: &Health,
    me: &Identity,
    id: EntityId,
) -> Result<(Key<MobDef>, &'a MobDef), Refusal> {
    let (map, other) = (turn.map(), conduct::at_hand(turn, health, id)?);
    let willing = other.get().is_some_and(Health::is_alive)
        && other.get().is_some_and(|theirs| me.stance(theirs, map.content()) != Stance::Hostile);
    let key = other.get().and_then(Identity::key).filter(|_| willing);
    key.and_then(|key| Some((key, map.content().get(key)?))).ok_or(refusal::WILL_NOT_TALK)
}

/// Whether a player can use a service, such as `bank`, where they stand.
pub(crate) fn use_service(
    turn: &Turn<'_>,
    health: &Health,
    me: &Identity,
    service: &str,
) -> Result<(), Refusal> {
    let (content, among) = (turn.map().content(), |all: &[String]| all.iter().any(|it| it == service));
    if among(&Economy::of(content).anywhere) {
        return Ok(());
    }
    let tuning = Tuning::of(content);
    let mobs = turn.within(tuning.reach + tuning.lag_allowance).into_iter().filter(|it| !it.is_player());
    let mut willing = mobs.filter_map(|mob| partner(turn, health, me, mob.id()).ok());
    if willing.any(|(_, mob)| among(&mob.services)) { Ok(()) } else { Err(refusal::NO_SERVICE) }
}
