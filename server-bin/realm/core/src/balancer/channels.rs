//! The map instances as the balancer knows them: who is in each, and which one a player should get.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rustc_hash::FxHashMap;
use throng_net::shard::InstanceId;
use throng_runtime::{AccountId, CharacterId, Time};

use super::groups::Company;
use crate::limits::{CALLED, GROUP_ROOM};
use crate::messages::{InstanceSpec, Owner};

/// Names an instance from before the store has issued its id.
pub(super) type Key = u64;

pub(super) struct Channel {
    pub(super) spec: InstanceSpec,
    /// `None` while it opens.
    pub(super) id: Option<InstanceId>,
    pub(super) seats: BTreeMap<CharacterId, AccountId>,
    /// Those on their way here, each with the time at which its seat is given up.
    expected: BTreeMap<CharacterId, Time>,
    /// Seats that are kept for the rest of a group whose first member has come.
    kept: BTreeMap<u64, (usize, Time)>,
    /// It has turned someone away, whatever the seats say. Its next census settles that.
    pub(super) refusing: bool,
    /// It is going, so a seamless map may have another.
    pub(super) stopping: bool,
    pub(super) frame: Duration,
    pub(super) heard: Time,
    /// When it was last seen to hold anyone.
    pub(super) used: Time,
}

impl Channel {
    pub(super) fn players(&self) -> usize {
        self.seats.len() + self.expected.len()
    }

    pub(super) fn room_for(&self, company: &Company) -> usize {
        let others = self.kept.iter().filter(|(group, _)| Some(**group) != company.group);
        let taken = self.players() + others.map(|(_, (seats, _))| seats).sum::<usize>();
        if self.refusing { 0 } else { self.spec.player_limit.saturating_sub(taken) }
    }

    /// How many of the company are here or on their way.
    pub(super) fn count(&self, company: &Company) -> usize {
        company.members().filter(|it| self.seats.contains_key(it) || self.expected.contains_key(it)).count()
    }
}

#[derive(Default)]
pub(super) struct Channels {
    all: BTreeMap<Key, Channel>,
    by_id: FxHashMap<InstanceId, Key>,
    /// The channels of each shared map, by number.
    shared: BTreeMap<String, BTreeMap<u32, Key>>,
    private: BTreeSet<(Owner, Key)>,
    seated: FxHashMap<CharacterId, Key>,
    expected: FxHashMap<CharacterId, Key>,
}

impl Channels {
    pub(super) fn get(&self, key: Key) -> Option<&Channel> {
        self.all.get(&key)
    }

    pub(super) fn get_mut(&mut self, key: Key) -> Option<&mut Channel> {
        self.all.get_mut(&key)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Channel> {
        self.all.values()
    }

    pub(super) fn of_map(&self, map: &str) -> impl DoubleEndedIterator<Item = &Channel> {
        self.shared.get(map).into_iter().flat_map(BTreeMap::values).map(|key| &self.all[key])
    }

    pub(super) fn with_id(&self, id: InstanceId) -> Option<&Channel> {
        self.get(*self.by_id.get(&id)?)
    }

    pub(super) fn seat_of(&self, character: CharacterId) -> Option<&Channel> {
        self.get(*self.seated.get(&character)?)
    }

    pub(super) fn expecting(&self, character: CharacterId) -> Option<&Channel> {
        self.get(*self.expected.get(&character)?)
    }

    /// A shared channel keeps its number if that is free, and else gets the lowest that is.
    pub(super) fn add(&mut self, now: Time, mut spec: InstanceSpec) -> &mut Channel {
        let key = spec.key;
        if let Some(owner) = spec.owner {
            self.private.insert((owner, key));
        } else {
            let numbers = self.shared.entry(spec.map.clone()).or_default();
            if spec.channel == 0 || numbers.contains_key(&spec.channel) {
                spec.channel = (1..).find(|number| !numbers.contains_key(number)).unwrap_or_default();
            }
            numbers.insert(spec.channel, key);
        }
        let (seats, expected, kept, frame) = Default::default();
        let channel = Channel {
            spec,
            id: None,
            seats,
            expected,
            kept,
            refusing: false,
            stopping: false,
            frame,
            heard: now,
            used: now,
        };
        self.all.entry(key).or_insert(channel)
    }

    pub(super) fn opened(&mut self, now: Time, key: Key, id: InstanceId) {
        if let Some(channel) = self.all.get_mut(&key) {
            (channel.id, channel.heard) = (Some(id), now);
            self.by_id.insert(id, key);
        }
    }

    pub(super) fn remove(&mut self, key: Key) -> Option<Channel> {
        let channel = self.all.remove(&key)?;
        channel.id.map(|id| self.by_id.remove(&id));
        match channel.spec.owner {
            Some(owner) => _ = self.private.remove(&(owner, key)),
            None => _ = self.shared.get_mut(&channel.spec.map).map(|it| it.remove(&channel.spec.channel)),
        }
        channel.seats.keys().for_each(|&character| _ = unlist(&mut self.seated, character, key));
        channel.expected.keys().for_each(|&character| _ = unlist(&mut self.expected, character, key));
        Some(channel)
    }

    /// The shared channel with most of the player's group, or else the fullest with room for all of it:
    /// full channels feel alive, and let the others empty.
    pub(super) fn choose(
        &self,
        map: &str,
        company: &Company,
        usable: impl Fn(&Channel) -> bool,
    ) -> Option<Key> {
        let group = self.online(company);
        let fits = |channel: &Channel| match channel.room_for(company) {
            0 => None,
            room => {
                let mates = channel.count(company);
                (mates > 0 || room >= group.min(channel.spec.player_limit)).then_some(mates)
            }
        };
        let fitting = self.of_map(map).rev().filter_map(|it| Some((fits(it)?, it)));
        let best = fitting.filter(|(_, it)| usable(it)).max_by_key(|(mates, it)| (*mates, it.players()));
        best.map(|(_, channel)| channel.spec.key)
    }

    /// The company's own copy of a map: its group's, or one that holds none but its members.
    pub(super) fn own(
        &self,
        map: &str,
        company: &Company,
        usable: impl Fn(&Channel) -> bool,
    ) -> Option<&Channel> {
        let owners =
            company.group.map(Owner::Group).into_iter().chain(company.members().map(Owner::Character));
        let owned = owners.flat_map(|owner| self.private.range((owner, 0)..=(owner, Key::MAX)));
        let visited = company.members().filter_map(|member| self.seated.get(&member));
        let copies = owned.map(|(_, key)| key).chain(visited).map(|key| &self.all[key]);
        let ours = |it: &Channel| it.spec.owner == Some(company.owner());
        copies
            .filter(|it| it.spec.map == map && it.spec.owner.is_some() && usable(it))
            .filter(|it| ours(it) || it.count(company) == it.players())
            .max_by_key(|it| (it.count(company), ours(it), it.used))
    }

    /// The player, and those of its group who are on any map.
    fn online(&self, company: &Company) -> usize {
        let is_online = |it: &CharacterId| self.seated.contains_key(it) || self.expected.contains_key(it);
        company.members().filter(|it| *it == company.character || is_online(it)).count()
    }

    /// Keeps a seat for the player. A copy becomes its company's, and a shared channel keeps room for its group.
    pub(super) fn expect(&mut self, now: Time, key: Key, company: &Company) {
        self.give_up(company.character);
        let group = self.online(company);
        let Some(channel) = self.all.get_mut(&key) else { return };
        let is_first = channel.count(company) == 0;
        channel.used = now;
        channel.expected.insert(company.character, now + CALLED);
        self.expected.insert(company.character, key);
        if let Some(owner) = &mut channel.spec.owner {
            self.private.remove(&(std::mem::replace(owner, company.owner()), key));
            self.private.insert((*owner, key));
        } else if let Some(id) = company.group {
            let kept = channel.kept.get(&id).map(|kept| kept.1);
            if let Some(until) = kept.or(is_first.then_some(now + GROUP_ROOM)) {
                channel.kept.insert(id, (group.saturating_sub(channel.count(company)), until));
            }
        }
    }

    /// The character is on its way nowhere.
    pub(super) fn give_up(&mut self, character: CharacterId) {
        let channel = self.expected.remove(&character).and_then(|key| self.all.get_mut(&key));
        channel.map(|channel| channel.expected.remove(&character));
    }

    /// If another instance also says that it has the character, the first is believed until the store decides.
    pub(super) fn seat(&mut self, key: Key, character: CharacterId, account: AccountId) {
        let Some(channel) = self.all.get_mut(&key) else { return };
        if channel.seats.insert(character, account).is_none() && channel.expected.remove(&character).is_some()
        {
            self.expected.remove(&character);
        }
        self.seated.entry(character).or_insert(key);
    }

    /// The store has said that this instance holds the character.
    pub(super) fn confirm(&mut self, key: Key, character: CharacterId, account: AccountId) {
        self.give_up(character);
        if self.all.contains_key(&key) {
            self.seated.insert(character, key);
            self.seat(key, character, account);
        }
    }

    /// Returns the account, if that was the character's true seat.
    pub(super) fn unseat(&mut self, key: Key, character: CharacterId) -> Option<AccountId> {
        let account = self.all.get_mut(&key)?.seats.remove(&character);
        account.filter(|_| unlist(&mut self.seated, character, key))
    }

    /// Gives up the seats that nobody came for.
    pub(super) fn sweep(&mut self, now: Time) {
        for (&key, channel) in &mut self.all {
            channel.kept.retain(|_, (seats, until)| *seats > 0 && *until > now);
            for (character, _) in channel.expected.extract_if(.., |_, until| *until <= now) {
                unlist(&mut self.expected, character, key);
            }
            if channel.players() > 0 {
                channel.used = now;
            }
        }
    }
}

fn unlist(index: &mut FxHashMap<CharacterId, Key>, character: CharacterId, key: Key) -> bool {
    index.get(&character) == Some(&key) && index.remove(&character).is_some()
}
