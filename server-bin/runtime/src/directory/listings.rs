//! Brings each process's list of avatars to those that keep them all, and to no other.
//!
//! Only the changes are sent, with a count. A process that finds a gap in the count asks for the whole list.

use serde::{Deserialize, Serialize};

use super::avatars::Seat;
use super::{Coverage, Gossip, Whereabouts};
use crate::limits::{BEAT, DEATH, NEWS};
use crate::{Address, Context, Routes, Time, message};

#[derive(Clone, Serialize, Deserialize)]
struct Listed {
    /// Changes before these.
    count: u64,
    changes: Vec<(Seat, Option<Whereabouts>)>,
}
message!("node.listed": Listed);

#[derive(Serialize, Deserialize)]
struct ListAvatars;
message!("node.list_avatars": ListAvatars => (u64, Vec<Whereabouts>));

/// What this process has told of its own avatars.
#[derive(Default)]
pub(super) struct Told {
    count: u64,
    at: Time,
}

/// What it has heard of a peer's.
#[derive(Default)]
pub(super) struct Heard {
    /// The changes that it has, with no gap.
    count: u64,
    asking: bool,
}

impl Gossip {
    pub(super) fn listing_routes(routes: &mut Routes<Self>) {
        routes.on(Self::hear_listed);
        routes.serve(|this, cx, caller, ListAvatars| {
            // It may hold changes past the count. Those will be told again, which does no harm.
            let all = cx.directory().read().avatars.of(cx.address().index());
            cx.answer(caller, (this.listed.count, all));
        });
    }

    pub(super) fn tell_listed(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let directory = cx.directory();
        let has_news = !directory.read().avatars.untold.is_empty();
        if !has_news && self.listed.count == 0 {
            return None;
        }
        // The count is repeated without news, or the loss of the last change would go unseen.
        let due = self.listed.at + if has_news { NEWS } else { BEAT };
        if cx.now < due {
            return Some(due);
        }
        let changes = Vec::from_iter(std::mem::take(&mut directory.write().avatars.untold));
        let listed = Listed { count: self.listed.count, changes };
        self.listed = Told { count: listed.count + listed.changes.len() as u64, at: cx.now };
        let mut keepers = directory.nodes();
        keepers.retain(|node| node.coverage != Coverage::Own && node.id != directory.me);
        // Where most processes want it, NATS should make the copies.
        if keepers.len() > self.peers.len() / 2 {
            cx.send(Address::NODES, listed);
        } else {
            keepers.iter().for_each(|node| cx.send(Address::new("node", node.id), listed.clone()));
        }
        Some(cx.now + BEAT)
    }

    fn hear_listed(&mut self, cx: &mut Context<Self>, from: Address, Listed { count, changes }: Listed) {
        let id = from.index();
        let Some(peer) = self.peers.get_mut(&id).filter(|_| cx.directory().has_all_avatars()) else { return };
        let (heard, end) = (&mut peer.listed, count + changes.len() as u64);
        if end > heard.count {
            let avatars = &mut cx.directory().write().avatars;
            changes.into_iter().for_each(|(seat, it)| avatars.set(id, seat, it));
        }
        if count <= heard.count {
            heard.count = heard.count.max(end);
        } else {
            self.ask_for_list(cx, id);
        }
    }

    pub(super) fn ask_for_list(&mut self, cx: &mut Context<Self>, id: u64) {
        if self.peers.get_mut(&id).is_none_or(|peer| std::mem::replace(&mut peer.listed.asking, true)) {
            return;
        }
        cx.call(Address::new("node", id), ListAvatars, DEATH, move |this, cx, answer| {
            let Some(peer) = this.peers.get_mut(&id) else { return };
            peer.listed.asking = false;
            if let Ok((count, all)) = answer {
                peer.listed.count = count;
                cx.directory().write().avatars.replace(id, all);
            }
        });
    }
}
