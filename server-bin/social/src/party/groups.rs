//! The rules of parties: who may invite, join, leave, kick and lead.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use throng_realm_core::{CharacterId, Time, name_key};
use throng_rules::LootMethod;

use crate::denial::{self, Denial};
use crate::limits::{INVITATION, LEADER_AWAY, MEMBER_AWAY, PARTY_SIZE, RAID_SIZE};

pub(super) type Verdict<T = ()> = Result<T, Denial>;

#[derive(Clone)]
pub(super) struct Member {
    pub(super) character: CharacterId,
    pub(super) name: String,
    /// When it was last known to be connected.
    pub(super) seen: Time,
}

/// By the number that is stored.
pub(super) const LOOT_METHODS: [(&str, LootMethod); 3] = [
    ("free", LootMethod::Free),
    ("round_robin", LootMethod::RoundRobin),
    ("need_greed", LootMethod::NeedGreed),
];

/// What a leader has chosen.
#[derive(Clone, Copy, Default, PartialEq, Hash, Serialize, Deserialize)]
pub(crate) struct Rules {
    pub(super) is_raid: bool,
    /// Among [`LOOT_METHODS`].
    pub(super) loot: usize,
}

impl Rules {
    pub(super) fn stored(self) -> i64 {
        (self.loot as i64) << 1 | i64::from(self.is_raid)
    }

    pub(super) fn from_stored(bits: i64) -> Self {
        Self { is_raid: bits & 1 == 1, loot: (bits >> 1) as usize % LOOT_METHODS.len() }
    }

    fn size(self) -> usize {
        if self.is_raid { RAID_SIZE } else { PARTY_SIZE }
    }
}

#[derive(Default)]
pub(super) struct Groups {
    /// Each has two members or more, and the first leads.
    pub(super) parties: BTreeMap<u64, Vec<Member>>,
    party_of: BTreeMap<CharacterId, u64>,
    pub(super) rules: BTreeMap<u64, Rules>,
    /// By who is invited and by whom. They lapse after [`INVITATION`] from the inviter's `seen`.
    invitations: BTreeMap<(CharacterId, String), Member>,
    /// Those whose party has changed since this was last emptied.
    pub(super) changed: BTreeSet<CharacterId>,
    pub(super) disbanded: Vec<u64>,
}

impl Groups {
    pub(super) fn restore(&mut self, party: u64, member: Member) {
        self.party_of.insert(member.character, party);
        self.parties.entry(party).or_default().push(member);
    }

    pub(super) fn party(&self, character: CharacterId) -> Option<(u64, &[Member])> {
        let id = *self.party_of.get(&character)?;
        Some((id, &self.parties[&id]))
    }

    pub(super) fn rules_of(&self, party: u64) -> Rules {
        self.rules.get(&party).copied().unwrap_or_default()
    }

    pub(super) fn set_rules(&mut self, leader: CharacterId, change: impl FnOnce(&mut Rules)) -> Verdict {
        let (id, members) = self.party(leader).ok_or(denial::NO_PARTY)?;
        let mut rules = self.rules_of(id);
        change(&mut rules);
        if members[0].character != leader {
            return Err(denial::NOT_LEADER);
        } else if members.len() > rules.size() {
            return Err(denial::NOT_A_RAID);
        }
        self.rules.insert(id, rules);
        self.edit(id, |_| ());
        Ok(())
    }

    /// Makes a party of strangers, who leave any that they are in.
    pub(super) fn form(&mut self, fresh: u64, members: Vec<Member>) {
        self.rules.insert(fresh, Rules { is_raid: members.len() > PARTY_SIZE, loot: LOOT_METHODS.len() - 1 });
        for member in members {
            let _ = self.leave(member.character);
            self.restore(fresh, member);
        }
        self.edit(fresh, |_| ());
    }

    pub(super) fn is_idle(&self) -> bool {
        self.parties.is_empty() && self.invitations.is_empty()
    }

    pub(super) fn invite(&mut self, host: Member, guest: CharacterId) -> Verdict {
        match self.party(host.character) {
            Some((_, members)) if members[0].character != host.character => Err(denial::LEADER_INVITES),
            Some((id, members)) if members.len() >= self.rules_of(id).size() => Err(denial::PARTY_FULL),
            _ if self.party_of.contains_key(&guest) => Err(denial::IN_OTHER_PARTY),
            _ => {
                self.invitations.insert((guest, name_key(&host.name)), host);
                Ok(())
            }
        }
    }

    /// Uses up an invitation, and gives who made it.
    pub(super) fn take_invitation(&mut self, guest: &Member, host: &str) -> Verdict<Member> {
        let host = self.invitations.remove(&(guest.character, name_key(host)));
        host.filter(|host| guest.seen - host.seen < INVITATION).ok_or(denial::INVITATION_LAPSED)
    }

    /// `fresh` is the id of the party if this founds one.
    pub(super) fn accept(&mut self, guest: Member, host: &str, fresh: u64) -> Verdict {
        if self.party_of.contains_key(&guest.character) {
            return Err(denial::IN_OWN_PARTY);
        }
        let host = self.take_invitation(&guest, host)?;
        let id = match self.party(host.character) {
            Some((_, members)) if members[0].character != host.character => {
                return Err(denial::HOST_NOT_LEADER);
            }
            Some((id, members)) if members.len() >= self.rules_of(id).size() => {
                return Err(denial::PARTY_FULL);
            }
            Some((id, _)) => id,
            None => {
                self.restore(fresh, host);
                fresh
            }
        };
        self.restore(id, guest);
        self.edit(id, |_| ());
        Ok(())
    }

    pub(super) fn leave(&mut self, character: CharacterId) -> Verdict {
        let (id, _) = self.party(character).ok_or(denial::NO_PARTY)?;
        self.edit(id, |members| members.retain(|member| member.character != character));
        Ok(())
    }

    pub(super) fn kick(&mut self, leader: CharacterId, name: &str) -> Verdict<CharacterId> {
        let (id, place) = self.follower(leader, name)?;
        Ok(self.edit(id, |members| members.remove(place).character))
    }

    pub(super) fn promote(&mut self, leader: CharacterId, name: &str) -> Verdict {
        let (id, place) = self.follower(leader, name)?;
        self.edit(id, |members| members[..=place].rotate_right(1));
        Ok(())
    }

    fn follower(&self, leader: CharacterId, name: &str) -> Verdict<(u64, usize)> {
        let (id, members) = self.party(leader).ok_or(denial::NO_PARTY)?;
        if members[0].character != leader {
            return Err(denial::NOT_LEADER);
        }
        let key = name_key(name);
        match members.iter().position(|member| name_key(&member.name) == key) {
            None => Err(denial::NOT_IN_PARTY),
            Some(0) => Err(denial::YOURSELF),
            Some(place) => Ok((id, place)),
        }
    }

    /// Drops those who have been away for long, and passes on an absent leader's place.
    pub(super) fn sweep(&mut self, now: Time, is_online: impl Fn(CharacterId) -> bool) {
        self.invitations.retain(|_, host| now - host.seen < INVITATION);
        let heir = |members: &[Member]| {
            let away = members.first().is_some_and(|leader| now - leader.seen > LEADER_AWAY);
            members.iter().position(|member| away && member.seen == now)
        };
        let mut due = Vec::new();
        for (&id, members) in &mut self.parties {
            members.iter_mut().filter(|it| is_online(it.character)).for_each(|member| member.seen = now);
            if members.len() < 2
                || heir(members).is_some()
                || members.iter().any(|it| now - it.seen > MEMBER_AWAY)
            {
                due.push(id);
            }
        }
        for id in due {
            self.edit(id, |members| {
                members.retain(|member| now - member.seen <= MEMBER_AWAY);
                if let Some(place) = heir(members) {
                    members[..=place].rotate_right(1);
                }
            });
        }
    }

    /// Every change goes through here, so that none is left unsaved or leaves a party of one.
    fn edit<T>(&mut self, id: u64, change: impl FnOnce(&mut Vec<Member>) -> T) -> T {
        let mut members = self.parties.remove(&id).unwrap_or_default();
        for member in &members {
            self.party_of.remove(&member.character);
            self.changed.insert(member.character);
        }
        let outcome = change(&mut members);
        if members.len() < 2 {
            self.disbanded.push(id);
            self.rules.remove(&id);
        } else {
            members.into_iter().for_each(|member| self.restore(id, member));
        }
        outcome
    }
}
