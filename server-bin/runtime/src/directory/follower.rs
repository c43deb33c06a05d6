//! A process that does not keep every avatar follows some at a locator: those that its modules watch, and its
//! own, so that it learns when another instance has taken one over.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::locator::{Follow, Moves};
use super::{Gossip, State, Whereabouts};
use crate::limits::{BEAT, FOLLOW_BATCH, FOLLOW_PERIOD, LOCATE_CALL, LOCATE_TRIES, NEWS};
use crate::{Address, BusError, Caller, CharacterId, Context, Routes, Time, message};

/// To this process's own `node` service. It is answered once all that is watched by now is known.
#[derive(Serialize, Deserialize)]
pub(super) struct AwaitWatched;
message!("node.await_watched": AwaitWatched => ());

/// The directory's part, which all services share.
#[derive(Default)]
pub(super) struct Watched {
    /// One has ended when its module has dropped the other reference.
    watches: Vec<Arc<[CharacterId]>>,
    counts: BTreeMap<CharacterId, u32>,
    /// Those that the locator has yet to be told to begin or end with.
    unsaid: BTreeSet<CharacterId>,
    pub(super) found: BTreeMap<CharacterId, Whereabouts>,
}

impl Watched {
    pub(super) fn add(&mut self, watch: Arc<[CharacterId]>) {
        for &character in &*watch {
            let count = self.counts.entry(character).or_default();
            self.unsaid.extend((*count == 0).then_some(character));
            *count += 1;
        }
        self.watches.push(watch);
    }

    fn drop_ended(&mut self) {
        for watch in self.watches.extract_if(.., |watch| Arc::strong_count(watch) == 1) {
            for &character in &*watch {
                if *self.counts.entry(character).and_modify(|count| *count -= 1).or_default() == 0 {
                    self.counts.remove(&character);
                    self.unsaid.insert(character);
                }
            }
        }
    }
}

impl State {
    /// Some of what is unsaid: whom to begin with, and whom to end with. Those are forgotten now.
    fn take_unsaid(&mut self, most: usize) -> (Vec<CharacterId>, Vec<CharacterId>) {
        let Watched { counts, unsaid, found, .. } = &mut self.watched;
        let batch = std::iter::from_fn(|| unsaid.pop_first()).take(most);
        let (begin, end): (_, Vec<_>) =
            batch.partition(|&it| counts.contains_key(&it) || self.avatars.get(it).is_some());
        end.iter().for_each(|character| _ = found.remove(character));
        (begin, end)
    }

    fn followed(&self) -> impl Iterator<Item = CharacterId> {
        self.watched.counts.keys().copied().chain(self.avatars.characters())
    }
}

#[derive(Default)]
pub(super) struct Follower {
    locator: Option<Address>,
    stream: u64,
    serial: u64,
    /// Whether the stream has been given all that is followed, to say.
    has_begun: bool,
    is_asking: bool,
    asked: Time,
    swept: Time,
    waiting: Vec<Caller<AwaitWatched>>,
}

/// A call, until it is answered or its stream is given up.
struct Attempt {
    locator: Address,
    follow: Follow,
    waiting: Vec<Caller<AwaitWatched>>,
    tries: usize,
}

impl Follower {
    pub(super) fn routes(routes: &mut Routes<Gossip>) {
        routes.serve(|this, _, caller, AwaitWatched| this.follower.waiting.push(caller));
    }

    pub(super) fn frame(&mut self, cx: &mut Context<Gossip>) -> Option<Time> {
        let due = self.asked + if self.waiting.is_empty() { FOLLOW_PERIOD } else { NEWS };
        if self.is_asking || cx.now < due {
            return Some(due).filter(|_| !self.is_asking);
        }
        let locators = cx.directory().locators();
        if self.locator.is_none_or(|it| !locators.contains(&it)) {
            self.start_afresh(locators.first().copied());
        }
        let mut state = cx.directory().write();
        if cx.now - self.swept >= BEAT {
            self.swept = cx.now;
            state.watched.drop_ended();
        }
        let changed = std::mem::take(&mut state.avatars.changed);
        state.watched.unsaid.extend(changed);
        let has_work = !state.watched.unsaid.is_empty() || state.followed().next().is_some();
        let Some(locator) = self.locator.filter(|_| has_work) else {
            // Without a locator, what was found serves for as long as it is watched.
            state.take_unsaid(usize::MAX);
            drop(state);
            self.waiting.drain(..).for_each(|caller| cx.answer(caller, ()));
            return None;
        };
        if !std::mem::replace(&mut self.has_begun, true) {
            let followed = Vec::from_iter(state.followed());
            state.watched.unsaid.extend(followed);
        }
        let (begin, end) = state.take_unsaid(FOLLOW_BATCH);
        let is_last = state.watched.unsaid.is_empty();
        drop(state);
        let waiting = if is_last { std::mem::take(&mut self.waiting) } else { Vec::new() };
        (self.is_asking, self.asked) = (true, if is_last { cx.now } else { Time::default() });
        let follow = Follow { stream: self.stream, serial: self.serial, begin, end };
        Attempt { locator, follow, waiting, tries: 1 }.send(cx);
        None
    }

    fn start_afresh(&mut self, locator: Option<Address>) {
        (self.locator, self.stream, self.serial, self.has_begun) = (locator, self.stream + 1, 0, false);
    }
}

impl Attempt {
    fn send(self, cx: &mut Context<Gossip>) {
        cx.call(self.locator, self.follow.clone(), LOCATE_CALL, |this, cx, answer| {
            self.answered(&mut this.follower, cx, answer);
        });
    }

    fn answered(
        self,
        follower: &mut Follower,
        cx: &mut Context<Gossip>,
        answer: Result<Option<Moves>, BusError>,
    ) {
        if matches!(answer, Err(BusError::Deadline)) && self.tries < LOCATE_TRIES {
            return Self { tries: self.tries + 1, ..self }.send(cx);
        }
        follower.is_asking = false;
        let Ok(Some(moves)) = answer else {
            let other = cx.directory().locators().into_iter().find(|&it| it != self.locator);
            follower.start_afresh(other.filter(|_| answer.is_err()).or(Some(self.locator)));
            follower.asked = cx.now;
            // Without an answer, those who waited go on at their deadlines.
            return if answer.is_ok() {
                follower.waiting.extend(self.waiting)
            } else {
                follower.waiting.clear()
            };
        };
        follower.serial += 1;
        let mut state = cx.directory().write();
        let found = &mut state.watched.found;
        self.follow.begin.iter().for_each(|character| _ = found.remove(character));
        for (character, whereabouts) in moves {
            match whereabouts {
                Some(whereabouts) => found.insert(character, whereabouts),
                None => found.remove(&character),
            };
        }
        drop(state);
        self.waiting.into_iter().for_each(|caller| cx.answer(caller, ()));
    }
}
