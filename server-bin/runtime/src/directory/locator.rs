//! A process that keeps every avatar tells the others of those that they ask for, or follow.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Directory, Gossip, Whereabouts};
use crate::limits::FOLLOWER_SILENCE;
use crate::{CharacterId, Context, Routes, Time, message};

/// Answers those that are in play.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Locate {
    Characters(Vec<CharacterId>),
    Name(String),
}
message!("node.locate": Locate => Vec<Whereabouts>);

/// Answers how many names in play hold a text, in any case, and the first of them.
#[derive(Clone, Serialize, Deserialize)]
pub struct SearchNames {
    pub matching: String,
    pub limit: usize,
}
message!("node.search_names": SearchNames => (usize, Vec<String>));

/// Changes whom a process follows. Answers where those it begins with are, and who has moved since the last
/// serial; or `None` if the stream is unknown. The next is sent only once this is answered.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Follow {
    /// Rises each time that the follower starts afresh.
    pub(super) stream: u64,
    pub(super) serial: u64,
    pub(super) begin: Vec<CharacterId>,
    pub(super) end: Vec<CharacterId>,
}
message!("node.follow": Follow => Option<Moves>);

pub(super) type Moves = Vec<(CharacterId, Option<Whereabouts>)>;

#[derive(Default)]
struct Stream {
    id: u64,
    next_serial: u64,
    heard: Time,
    followed: BTreeSet<CharacterId>,
    moved: BTreeSet<CharacterId>,
    /// In case it was lost.
    last_answer: Moves,
}

/// By the follower's node.
#[derive(Default)]
pub(super) struct Locator(BTreeMap<u64, Stream>);

impl Locate {
    pub(super) fn search(&self, directory: &Directory) -> Vec<Whereabouts> {
        match self {
            Self::Characters(characters) => {
                characters.iter().filter_map(|&it| directory.avatar(it)).collect()
            }
            Self::Name(name) => directory.avatar_named(name).into_iter().collect(),
        }
    }
}

impl SearchNames {
    pub fn search(&self, directory: &Directory) -> (usize, Vec<String>) {
        let (matching, mut names) = (self.matching.to_lowercase(), directory.read().avatars.names());
        names.retain(|name| name.to_lowercase().contains(&matching));
        names.sort_unstable();
        (names.len(), names.into_iter().take(self.limit).collect())
    }
}

impl Locator {
    pub(super) fn routes(routes: &mut Routes<Gossip>) {
        routes.serve(|_, cx, caller, locate: Locate| cx.answer(caller, locate.search(cx.directory())));
        routes.serve(|_, cx, caller, names: SearchNames| cx.answer(caller, names.search(cx.directory())));
        routes.serve(|this, cx, caller, follow: Follow| {
            let moves = this.locator.follow(cx, caller.address().index(), follow);
            cx.answer(caller, moves);
        });
    }

    pub(super) fn frame(&mut self, cx: &Context<Gossip>) {
        let changed = std::mem::take(&mut cx.directory().write().avatars.changed);
        self.0.retain(|_, stream| {
            stream.moved.extend(changed.iter().filter(|it| stream.followed.contains(it)));
            cx.now - stream.heard < FOLLOWER_SILENCE
        });
    }

    fn follow(&mut self, cx: &Context<Gossip>, node: u64, follow: Follow) -> Option<Moves> {
        let Follow { stream: id, serial, begin, end } = follow;
        if serial == 0 && self.0.get(&node).is_none_or(|known| known.id < id) {
            self.0.insert(node, Stream { id, ..Stream::default() });
        }
        let stream = self.0.get_mut(&node).filter(|known| known.id == id)?;
        stream.heard = cx.now;
        if serial != stream.next_serial {
            return (stream.next_serial.checked_sub(1) == Some(serial)).then(|| stream.last_answer.clone());
        }
        for character in end {
            stream.followed.remove(&character);
            stream.moved.remove(&character);
        }
        let avatars = &cx.directory().read().avatars;
        // A process knows its own better.
        let place = |character| (character, avatars.elsewhere(character, node).cloned());
        let begun = begin.iter().copied().map(place).filter(|it| it.1.is_some());
        stream.last_answer = std::mem::take(&mut stream.moved).into_iter().map(place).chain(begun).collect();
        stream.followed.extend(begin);
        stream.next_serial += 1;
        Some(stream.last_answer.clone())
    }
}
