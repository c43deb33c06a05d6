//! Bots that form a party and go into a dungeon together.

use std::sync::{Arc, Mutex, PoisonError};

use serde::Deserialize;
use throng_client::Session;
use throng_schema::EntityId;

/// Ticks between two rounds of invitations.
const INVITE_TICKS: u32 = 60;

/// Up to five bots that know each other's names. Clones share it.
#[derive(Clone)]
pub(super) struct Band(Arc<Mutex<Vec<Option<String>>>>);

/// The stock game's classes, by place in a band. The first leads.
pub(super) const CLASSES: [&str; 5] = ["warrior", "priest", "mage", "mage", "mage"];

impl Band {
    pub(super) fn of(size: usize) -> Self {
        Self(Arc::new(Mutex::new(vec![None; size])))
    }
}

#[derive(Deserialize)]
pub(super) struct Member {
    name: String,
    _online: bool,
    pub(super) map: String,
    pub(super) avatar: Option<EntityId>,
    _channel: u32,
}

/// The event `party`.
#[derive(Default, Deserialize)]
pub(super) struct Party {
    _id: u64,
    leader: String,
    pub(super) members: Vec<Member>,
}

pub(super) struct Membership {
    band: Band,
    pub(super) place: usize,
    pub(super) party: Party,
    ticks: u32,
}

impl Membership {
    pub(super) fn new(band: Band, place: usize) -> Self {
        Self { band, place, party: Party::default(), ticks: 0 }
    }

    fn names(&self) -> std::sync::MutexGuard<'_, Vec<Option<String>>> {
        self.band.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is_whole(&self) -> bool {
        self.party.members.len().max(1) >= self.names().len()
    }

    pub(super) fn leader(&self) -> Option<&Member> {
        self.party.members.iter().find(|member| member.name == self.party.leader)
    }

    pub(super) fn is_led_by(&self, name: &str) -> bool {
        self.names()[0].as_deref() == Some(name)
    }

    /// Makes its own name known, and as the leader invites those who are missing.
    pub(super) fn muster(&mut self, session: &mut Session, name: &str) {
        self.ticks += 1;
        if self.is_whole() || self.ticks % INVITE_TICKS != 1 {
            return;
        }
        let mut names = self.names();
        names[self.place] = Some(name.to_owned());
        for other in names.iter().skip(1).flatten().filter(|_| self.place == 0) {
            if self.party.members.iter().all(|member| member.name != *other) {
                // One that is not sent is asked again.
                let _ = session.command("party_invite", other);
            }
        }
    }
}
