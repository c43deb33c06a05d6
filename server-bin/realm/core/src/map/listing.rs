//! Keeps the directory's list of this instance's avatars true.

use std::collections::BTreeMap;

use throng_runtime::directory::Whereabouts;
use throng_runtime::{CharacterId, Context, Session};
use throng_schema::EntityId;

use super::instance::Instance;
use super::residents::{Presence, Resident};
use crate::messages::Refusal;

type Entry = (EntityId, Option<Session>, i64);

/// What the directory was last told.
#[derive(Default)]
pub(super) struct Listing(Vec<(CharacterId, Entry)>);

fn entry((&character, resident): (&CharacterId, &Resident)) -> Option<(CharacterId, Entry)> {
    let Presence::Playing(avatar) = resident.presence else { return None };
    Some((character, (avatar, resident.session, resident.writes.fence?.epoch)))
}

impl Instance {
    /// Sends away the avatars that another instance has taken over, as happens while a host is frozen.
    /// One that stands still writes nothing, so no fence would tell of it.
    pub(super) fn yield_to_successors(&mut self, cx: &mut Context<Self>) {
        let stale = self
            .listing
            .0
            .iter()
            .filter(|(character, (.., epoch))| cx.directory().epoch(*character) > Some(*epoch));
        for (character, listed) in stale.copied().collect::<Vec<_>>() {
            let Some(resident) = self.residents.get_mut(&character) else { continue };
            if entry((&character, resident)) == Some((character, listed)) {
                resident.dismiss(cx, Refusal::replaced());
                self.advance(cx, character);
            }
        }
    }

    /// Compares, so that no change to a resident can forget to tell.
    pub(super) fn list(&mut self, cx: &mut Context<Self>) {
        let entries = self.residents.iter().filter_map(entry);
        if entries.clone().eq(self.listing.0.iter().copied()) {
            return;
        }
        let mut former = BTreeMap::from_iter(std::mem::replace(&mut self.listing.0, entries.collect()));
        let (instance, channel) = (self.id, self.watch.spec.channel);
        for &(character, entry @ (avatar, session, epoch)) in &self.listing.0 {
            if former.remove(&character) != Some(entry) {
                let (name, map) = (self.residents[&character].name.clone(), self.map.clone());
                let whereabouts =
                    Whereabouts { character, name, instance, map, channel, avatar, session, epoch };
                cx.directory().list(character, instance, Some(whereabouts));
            }
        }
        former.into_keys().for_each(|character| cx.directory().list(character, instance, None));
    }
}
