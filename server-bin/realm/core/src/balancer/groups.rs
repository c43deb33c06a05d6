//! Who travels with whom, as the service of groups last said.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use throng_runtime::{CharacterId, Time};

use crate::limits::GROUP_SILENCE;
use crate::messages::{Owner, Roster};

/// A player, with its group if it has one.
pub(super) struct Company {
    pub(super) character: CharacterId,
    pub(super) group: Option<u64>,
    members: Arc<[CharacterId]>,
}

impl Company {
    pub(super) fn alone(character: CharacterId) -> Self {
        Self { character, group: None, members: [character].into() }
    }

    /// The player is one of them.
    pub(super) fn members(&self) -> impl Iterator<Item = CharacterId> {
        self.members.iter().copied()
    }

    pub(super) fn owner(&self) -> Owner {
        self.group.map_or(Owner::Character(self.character), Owner::Group)
    }
}

#[derive(Default)]
pub(super) struct Groups {
    members: FxHashMap<u64, (Arc<[CharacterId]>, Time)>,
    group_of: FxHashMap<CharacterId, u64>,
}

impl Groups {
    pub(super) fn hear(&mut self, now: Time, Roster { group, members }: Roster) {
        self.forget(group);
        self.group_of.extend(members.iter().map(|&member| (member, group)));
        if !members.is_empty() {
            self.members.insert(group, (members.into(), now));
        }
    }

    fn forget(&mut self, group: u64) {
        for member in self.members.remove(&group).iter().flat_map(|(members, _)| members.iter()) {
            if self.group_of.get(member) == Some(&group) {
                self.group_of.remove(member);
            }
        }
    }

    pub(super) fn company(&self, character: CharacterId) -> Company {
        let Some(&group) = self.group_of.get(&character) else { return Company::alone(character) };
        Company { character, group: Some(group), members: self.members[&group].0.clone() }
    }

    pub(super) fn sweep(&mut self, now: Time) {
        let silent = self.members.iter().filter(|(_, (_, heard))| now - *heard > GROUP_SILENCE);
        silent.map(|(&group, _)| group).collect::<Vec<_>>().into_iter().for_each(|group| self.forget(group));
    }
}
