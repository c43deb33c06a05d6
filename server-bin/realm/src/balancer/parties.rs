//! Who travels with whom, as the party service last said.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::clock::Time;
use crate::limits::PARTY_SILENCE;
use crate::messages::{Owner, Roster};
use crate::store::CharacterId;

/// A player, with its party if it has one.
pub(super) struct Company {
    pub(super) character: CharacterId,
    pub(super) party: Option<u64>,
    members: Arc<[CharacterId]>,
}

impl Company {
    pub(super) fn alone(character: CharacterId) -> Self {
        Self { character, party: None, members: [character].into() }
    }

    /// The player is one of them.
    pub(super) fn members(&self) -> impl Iterator<Item = CharacterId> {
        self.members.iter().copied()
    }

    pub(super) fn owner(&self) -> Owner {
        self.party.map_or(Owner::Character(self.character), Owner::Party)
    }
}

#[derive(Default)]
pub(super) struct Parties {
    members: FxHashMap<u64, (Arc<[CharacterId]>, Time)>,
    party_of: FxHashMap<CharacterId, u64>,
}

impl Parties {
    pub(super) fn hear(&mut self, now: Time, Roster { party, members }: Roster) {
        self.forget(party);
        self.party_of.extend(members.iter().map(|&member| (member, party)));
        if !members.is_empty() {
            self.members.insert(party, (members.into(), now));
        }
    }

    fn forget(&mut self, party: u64) {
        for member in self.members.remove(&party).iter().flat_map(|(members, _)| members.iter()) {
            if self.party_of.get(member) == Some(&party) {
                self.party_of.remove(member);
            }
        }
    }

    pub(super) fn company(&self, character: CharacterId) -> Company {
        let Some(&party) = self.party_of.get(&character) else { return Company::alone(character) };
        Company { character, party: Some(party), members: self.members[&party].0.clone() }
    }

    pub(super) fn sweep(&mut self, now: Time) {
        let silent = self.members.iter().filter(|(_, (_, heard))| now - *heard > PARTY_SILENCE);
        silent.map(|(&party, _)| party).collect::<Vec<_>>().into_iter().for_each(|party| self.forget(party));
    }
}
