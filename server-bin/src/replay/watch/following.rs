//! Whom a viewer follows. It is a character, and not an entity: a teleport or a new login makes another avatar.

use throng_schema::EntityId;

use crate::replay::roster::Roster;

/// Ticks for which the camera waits where its player has vanished, before another stands in.
const WAIT_TICKS: u64 = 60;

#[derive(Default)]
pub(super) struct Following {
    /// Its avatar as last seen, and its name. A game may have no names.
    wanted: Option<(EntityId, String)>,
    /// The tick of the recording at which it was last there.
    seen: u64,
}

impl Following {
    pub(super) fn follow(&mut self, entity: EntityId, roster: &Roster) {
        self.wanted = Some((entity, roster.name(entity).unwrap_or_default().to_owned()));
    }

    /// The avatar to show, if any. `shown` is the one that was shown last.
    pub(super) fn choose(
        &mut self,
        now: u64,
        roster: &Roster,
        players: &[EntityId],
        shown: Option<EntityId>,
    ) -> Option<EntityId> {
        // One who is teleporting within the map is still present, but not among the players.
        let is_here =
            |id: &EntityId| roster.present.contains(id) && (players.contains(id) || Some(*id) == shown);
        if self.wanted.is_none() {
            self.follow(*players.first()?, roster);
        }
        let (entity, name) = self.wanted.as_mut()?;
        let namesake =
            || players.iter().copied().find(|&id| !name.is_empty() && roster.name(id) == Some(name));
        match Some(*entity).filter(is_here).or_else(namesake) {
            Some(found) => {
                (*entity, self.seen) = (found, now);
                Some(found)
            }
            None if now.checked_sub(self.seen).is_some_and(|away| (1..WAIT_TICKS).contains(&away)) => None,
            None => shown.into_iter().chain(players.iter().copied()).find(is_here),
        }
    }
}
