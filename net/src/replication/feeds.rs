//! In a crowd, those who stand together and have as much room share their corrections: a feed is worked out once,
//! and each of its subscribers gets a copy.
//!
//! A feed covers all that any watcher in its sector may hold, and nothing beyond their outer radius.

use std::sync::Arc;

use glam::{IVec2, Vec2};
use rustc_hash::FxHashMap;

use super::{
    NEAR_METRES,
    ages::{Ages, OVERDUE},
    corrections::{Corrections, Corrector},
    interest::{Crossing, Interest, Layer, STICKY},
    packet::BASIS,
    set::Set,
    table::{Handle, Table},
    tolerance::{Sight, Slope},
};

/// The most bytes that a feed of each size has in a tick. The largest leaves room for a burst of events.
pub(super) const SIZES: [usize; 11] = [160, 260, 340, 420, 492, 560, 624, 688, 752, 816, 880];
/// A feed finds who is near once in this many ticks, and so does each subscriber look at them.
pub(super) const NEAR_TICKS: u32 = 4;
/// Metres. A larger sector is divided.
const SQUARE: f32 = 7.0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    sector: IVec2,
    square: IVec2,
    pub(super) size: u8,
}

/// Whose corrections a new feed goes on from.
pub(super) enum Founder<'a> {
    Watcher(&'a Corrector),
    Feed(u32),
}

pub(super) struct Feed {
    pub(super) key: Key,
    centre: Vec2,
    pub(super) corrector: Corrector,
    subscribers: u32,
    /// Its tick before this one.
    pub(super) previous: u32,
    /// Its sections of this tick, and whom they correct.
    pub(super) bytes: Vec<u8>,
    pub(super) corrected: Arc<Set>,
    /// The veiled ones that are due in this tick. Each subscriber that holds one is sent it alone.
    pub(super) withheld: Vec<Handle>,
    /// Those that may be near a subscriber, and the tick that this is of.
    near: (u32, Set),
}

impl Feed {
    /// Works out this tick's sections, unless it has.
    #[inline]
    pub(super) fn prepare(&mut self, table: &mut Table, corrections: &mut Corrections) {
        if self.corrector.ages.tick == table.now {
            return;
        }
        self.previous = self.corrector.ages.tick;
        let (Corrector { ages, slope, turns }, size) =
            (&mut self.corrector, SIZES[usize::from(self.key.size)]);
        let sight = corrections.find(ages, *slope, self.centre, table);
        self.bytes.clear();
        self.withheld.clear();
        if !table.veils.is_empty() {
            self.withheld.extend(corrections.due.extract_if(.., |handle| table.movers.is_veiled(*handle)));
            self.withheld.iter().for_each(|&handle| corrections.found.remove(handle));
        }
        let is_coarse = !corrections.would_fit(size);
        if is_coarse {
            table.write_basis(&mut self.bytes, self.centre);
        }
        corrections.sort(table, is_coarse.then_some(sight));
        let room = size - self.bytes.len();
        let wanted = corrections.write(table, turns, &mut self.bytes, size);
        slope.steer(if is_coarse { wanted as f32 / room as f32 } else { 0.0 }, corrections.is_shedding);
        let mut corrected = corrections.found.clone();
        for handle in corrections.unsent() {
            ages.set(handle, OVERDUE);
            corrected.remove(handle);
        }
        self.corrected = Arc::new(corrected);
    }

    pub(super) fn has_basis(&self) -> bool {
        self.bytes.first() == Some(&BASIS)
    }

    pub(super) fn near(&mut self, table: &Table) -> &Set {
        if table.now - self.near.0 >= NEAR_TICKS {
            self.near.0 = table.now;
            self.near.1.clear();
            for &page in self.corrector.ages.indices() {
                self.near.1.push_page(
                    page,
                    table.movers.blocks.within(page, self.centre, NEAR_METRES + SQUARE / 2.0),
                );
            }
        }
        &self.near.1
    }
}

pub(super) struct Feeds {
    feeds: Vec<Option<Feed>>,
    by_key: FxHashMap<Key, u32>,
    free: Vec<u32>,
    layer: Layer,
    /// Squares along a sector's side.
    squares: i32,
}

impl std::ops::Index<u32> for Feeds {
    type Output = Feed;

    #[inline]
    fn index(&self, id: u32) -> &Feed {
        self.feeds[id as usize].as_ref().expect("a feed outlives its subscribers")
    }
}

impl std::ops::IndexMut<u32> for Feeds {
    #[inline]
    fn index_mut(&mut self, id: u32) -> &mut Feed {
        self.feeds[id as usize].as_mut().expect("a feed outlives its subscribers")
    }
}

impl Feeds {
    pub(super) fn new(layer: Layer) -> Self {
        let squares = (layer.side() / SQUARE).ceil() as i32;
        Self { feeds: Vec::new(), by_key: FxHashMap::default(), free: Vec::new(), layer, squares }
    }

    /// The key for a watcher in that sector.
    pub(super) fn key(&self, sector: IVec2, place: Vec2, size: u8) -> Key {
        let square = (self.layer.in_sides(place) - sector.as_vec2()) * self.squares as f32;
        Key { sector, square: square.as_ivec2().clamp(IVec2::ZERO, IVec2::splat(self.squares - 1)), size }
    }

    /// Whether a subscriber has gone well out of its feed's square, within a divided sector.
    #[inline]
    pub(super) fn has_left(&self, id: u32, place: Vec2) -> bool {
        let feed = &self[id];
        self.squares > 1
            && (place - feed.centre).abs().max_element() > STICKY * self.layer.side() / self.squares as f32
            && self.key(feed.key.sector, place, feed.key.size) != feed.key
    }

    pub(super) fn find(&self, key: Key) -> Option<u32> {
        self.by_key.get(&key).copied()
    }

    pub(super) fn sight(&self, id: u32) -> Sight {
        Sight { from: self[id].centre, slope: self[id].corrector.slope }
    }

    /// A feed that goes on from another's corrections, with no subscriber yet.
    pub(super) fn found(
        &mut self,
        key: Key,
        founder: Founder<'_>,
        slope: Slope,
        interest: &Interest,
        entities: &Layer,
    ) -> u32 {
        let id = self.free.pop().unwrap_or_else(|| {
            self.feeds.push(None);
            self.feeds.len() as u32 - 1
        });
        let crossing = self.layer.enter(id, key.sector);
        let from = match founder {
            Founder::Watcher(own) => own,
            Founder::Feed(feed) => &self[feed].corrector,
        };
        let mut ages = Ages::new(from.ages.tick);
        interest.judge_reach(crossing, entities, |it, _| ages.insert(it, from.ages.get(it).unwrap_or(0)));
        let centre =
            self.layer.in_metres(key.sector.as_vec2() + (key.square.as_vec2() + 0.5) / self.squares as f32);
        let (corrector, corrected) = (Corrector { ages, slope, ..*from }, Arc::default());
        self.feeds[id as usize] = Some(Feed {
            key,
            centre,
            corrector,
            subscribers: 0,
            previous: 0,
            bytes: Vec::new(),
            corrected,
            withheld: Vec::new(),
            near: Default::default(),
        });
        self.by_key.insert(key, id);
        id
    }

    pub(super) fn subscribe(&mut self, id: u32) {
        self[id].subscribers += 1;
    }

    pub(super) fn unsubscribe(&mut self, id: u32) {
        self[id].subscribers -= 1;
        if let Some(feed) = self.feeds[id as usize].take_if(|feed| feed.subscribers == 0) {
            self.by_key.remove(&feed.key);
            self.layer.remove(id);
            self.free.push(id);
        }
    }

    pub(super) fn entity_crossed(&mut self, handle: Handle, crossing: Crossing, interest: &Interest) {
        interest.judge_reach(crossing, &self.layer, |id, is_within| {
            let Some(Feed { corrector, .. }) = &mut self.feeds[id as usize] else { return };
            if is_within { corrector.ages.insert(handle, 0) } else { corrector.ages.remove(handle) }
        });
    }
}
