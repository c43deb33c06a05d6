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
    },
    definitions::mob::MobDef,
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
