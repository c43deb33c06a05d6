//! Where a watcher's corrections come from: its own ages, or in a crowd a feed.

use super::{
    CROWD,
    ages::{Ages, OVERDUE},
    corrections::Corrector,
    feeds::{Feeds, Founder, Key, SIZES},
    interest::{Interest, Layer},
    set::Set,
    table::{Handle, Table},
};

/// Budgets from which a watcher subscribes, and stays subscribed. With less it would often miss the feed.
const BUDGET: (usize, usize) = (384, 320);
/// The ticks over which a subscriber's other bytes are averaged.
const AVERAGE_TICKS: f32 = 48.0;
const LOSS_RESERVE: f32 = 2.5;
/// A subscriber takes a feed that leaves the first many bytes spare, and keeps it while it leaves the second.
const SPARE: (f32, f32) = (8.0, -36.0);

pub(super) struct Subscription {
    pub(super) feed: u32,
    /// The last of the feed's ticks that it has been sent, or has pending.
    pub(super) tick: u32,
    /// Corrections that it lacks, since they were lost or it has changed feeds.
    pub(super) pending: Set,
    /// Some of those may be near, and so go first.
    pub(super) is_urgent: bool,
    /// The page that those go on from.
    pub(super) next: u32,
}

pub(super) enum Source {
    Own(Corrector),
    Feed(Subscription),
}

/// Chooses the size of feed that a watcher has room for.
#[derive(Default)]
pub(super) struct Appetite {
    /// None is for corrections of its own.
    pub(super) size: Option<u8>,
    /// Bytes a tick that it needs for all else.
    others: f32,
    pub(super) is_rush: bool,
}

impl Appetite {
    /// A feed's packet was lost. Room for that is kept several times over, so that the next loss is soon mended.
    pub(super) fn lose(&mut self) {
        self.others +=
            LOSS_RESERVE * self.size.map_or(0, |size| SIZES[usize::from(size)]) as f32 / AVERAGE_TICKS;
    }

    /// Takes a packet's figures, and says whether the size has changed.
    #[inline]
    pub(super) fn update(&mut self, in_view: usize, budget: usize, others: usize, is_rush: bool) -> bool {
        let (crowd, least) = if self.size.is_some() { (CROWD * 3 / 4, BUDGET.1) } else { (CROWD, BUDGET.0) };
        self.others += (others as f32 - self.others) / AVERAGE_TICKS;
        if std::mem::replace(&mut self.is_rush, is_rush) {
            self.others = 0.4 * budget as f32;
        }
        // Corrections never have less than a quarter, but in a rush.
        let room = (budget as f32 - self.others).max(0.25 * budget as f32);
        let fitting = |spare: f32| {
            if is_rush { 0 } else { SIZES[1..].partition_point(|&size| size as f32 + spare <= room) as u8 }
        };
        let size = (in_view >= crowd && budget >= least).then(|| {
            let least = fitting(SPARE.0);
            self.size.map_or(least, |size| size.clamp(least, fitting(SPARE.1)))
        });
        std::mem::replace(&mut self.size, size) != size
    }
}

impl Subscription {
    pub(super) fn owe(&mut self, corrections: &Set) {
        self.pending.add(corrections);
        self.is_urgent = true;
    }

    /// Notes the feed's corrections of the ticks in which the subscriber had no packet.
    #[inline]
    pub(super) fn catch_up(&mut self, ages: &Ages) {
        if ages.tick > self.tick {
            ages.corrected_after(std::mem::replace(&mut self.tick, ages.tick), &mut self.pending);
            self.is_urgent = true;
        }
    }
}

/// What a change of source needs to know.
pub(super) struct Surroundings<'a> {
    pub(super) table: &'a Table,
    pub(super) interest: &'a Interest,
    pub(super) entities: &'a Layer,
}

impl Source {
    /// The last correction of an entity may not have come.
    #[inline]
    pub(super) fn owe(&mut self, handle: Handle) {
        match self {
            Self::Own(own) => own.ages.set(handle, OVERDUE),
            Self::Feed(subscription) => subscription.pending.insert(handle),
        }
    }

    pub(super) fn owe_all(&mut self, lost: &Set) {
        match self {
            Self::Own(own) => lost.iter().for_each(|handle| own.ages.set(handle, OVERDUE)),
            Self::Feed(subscription) => subscription.owe(lost),
        }
    }

    /// Changes to a feed, before any has been prepared for this tick.
    pub(super) fn subscribe(&mut self, key: Key, feeds: &mut Feeds, around: &Surroundings<'_>) {
        let Surroundings { table, interest, entities } = *around;
        let (mut subscription, own, left) = match std::mem::replace(self, Self::Own(Corrector::default())) {
            Self::Own(own) => (
                Subscription { feed: 0, tick: 0, pending: Set::default(), is_urgent: false, next: 0 },
                Some(own),
                None,
            ),
            Self::Feed(mut subscription) => {
                let left = subscription.feed;
                subscription.catch_up(&feeds[left].corrector.ages);
                (subscription, None, Some(left))
            }
        };
        let old = own.as_ref().unwrap_or_else(|| &feeds[subscription.feed].corrector);
        subscription.feed = match feeds.find(key) {
            Some(id) if Some(id) == left => id,
            Some(id) => {
                let ahead = &feeds[id].corrector.ages;
                old.ages.behind(ahead, feeds.sight(id), &table.movers, table.now, &mut subscription.pending);
                id
            }
            None => {
                let size = |key: Key| SIZES[usize::from(key.size)] as f32;
                let slope = old.slope.for_room(left.map_or(1.0, |left| size(key) / size(feeds[left].key)));
                let founder = own.as_ref().map_or(Founder::Feed(subscription.feed), Founder::Watcher);
                feeds.found(key, founder, slope, interest, entities)
            }
        };
        subscription.tick = feeds[subscription.feed].corrector.ages.tick;
        subscription.is_urgent = true;
        feeds.subscribe(subscription.feed);
        left.into_iter().for_each(|left| feeds.unsubscribe(left));
        *self = Self::Feed(subscription);
    }

    /// Changes to corrections of its own.
    pub(super) fn unsubscribe(&mut self, held: impl Iterator<Item = Handle>, feeds: &mut Feeds) {
        let Self::Feed(subscription) = self else { return };
        let old = &feeds[subscription.feed].corrector;
        subscription.catch_up(&old.ages);
        let mut own = Corrector { ages: Ages::new(old.ages.tick), ..*old };
        held.for_each(|handle| own.ages.insert(handle, old.ages.get(handle).unwrap_or(OVERDUE)));
        subscription.pending.iter().for_each(|handle| own.ages.set(handle, OVERDUE));
        feeds.unsubscribe(subscription.feed);
        *self = Self::Own(own);
    }
}
