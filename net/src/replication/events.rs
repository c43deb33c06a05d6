//! The events that everyone may see: encoded once, sent once, and never repeated.

use glam::Vec2;
use throng_schema::{Event, varint};

use super::{
    EVENTS,
    holdings::Holdings,
    nearest::{Found, Grid, Search},
    packet::{self, Section},
    table::{Handle, Table},
};

/// The side of the grid's squares in metres, in a crowd.
const SQUARE: f32 = 4.0;
/// The most events that a large square may have.
const SPARSE: u32 = 24;

struct Entry {
    subject: Handle,
    other: Option<Handle>,
    bytes: std::ops::Range<usize>,
    /// Where the other party is in those.
    other_at: std::ops::Range<usize>,
    /// Whether the subject is veiled, and whether the other party is, as of this round.
    veiled: [bool; 2],
}

#[derive(Default)]
pub(super) struct Events {
    entries: Vec<Entry>,
    bytes: Vec<u8>,
    grid: Grid,
    /// When the oldest happened.
    pub(super) oldest: u32,
}

/// One watcher's side of a round's events.
pub(super) struct Listener<'a> {
    pub(super) own: Handle,
    /// The events that its avatar took part in.
    pub(super) involved: &'a [u32],
    pub(super) place: Vec2,
    pub(super) radius: f32,
    pub(super) hint: &'a mut f32,
    pub(super) holdings: &'a Holdings,
}

impl Events {
    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.bytes.clear();
    }

    /// Returns the event's index, unless it was dropped.
    pub(super) fn push(
        &mut self,
        event: &Event,
        subject: Handle,
        other: Option<Handle>,
        now: u32,
    ) -> Option<u32> {
        match self.entries.len() {
            0 => self.oldest = now,
            EVENTS => return None,
            _ => {}
        }
        let start = self.bytes.len();
        varint::write(&mut self.bytes, event.kind.0.into());
        varint::write(&mut self.bytes, subject.into());
        let before = self.bytes.len();
        varint::write(&mut self.bytes, other.map_or(0, |other| u64::from(other) + 1));
        let other_at = before..self.bytes.len();
        self.bytes.extend_from_slice(&event.payload);
        self.entries.push(Entry {
            subject,
            other,
            bytes: start..self.bytes.len(),
            other_at,
            veiled: [false; 2],
        });
        Some(self.entries.len() as u32 - 1)
    }

    pub(super) fn prepare(&mut self, table: &Table, radius: f32) {
        for entry in &mut self.entries {
            entry.veiled =
                [Some(entry.subject), entry.other].map(|it| it.is_some_and(|it| table.movers.is_veiled(it)));
        }
        // Where they are far apart, large squares make a search of the whole radius a few rows.
        for square in [radius.max(SQUARE), SQUARE].into_iter().filter(|_| !self.entries.is_empty()) {
            self.grid.fill(
                square,
                (0..).zip(self.entries.iter().map(|entry| table.places[entry.subject as usize])),
            );
            if self.grid.fullest <= SPARSE {
                break;
            }
        }
    }

    /// Appends the listener's own events, then the nearest that fit.
    pub(super) fn write(&self, listener: Listener<'_>, found: &mut Found, out: &mut Vec<u8>, limit: usize) {
        let mut section = Section::new(packet::EVENTS);
        let mut push = |out: &mut Vec<u8>, entry: &Entry| {
            let lacks = |handle| listener.holdings.page_holding(handle).is_none();
            if entry.veiled[0] && lacks(entry.subject) {
                return;
            }
            if !(entry.veiled[1] && entry.other.is_some_and(lacks)) {
                section.push(out, limit, |out| out.extend_from_slice(&self.bytes[entry.bytes.clone()]));
            } else if entry.subject == listener.own {
                // Its payload may say what struck, so only the victim gets it, and without the one who did.
                let (before, after) =
                    (entry.bytes.start..entry.other_at.start, entry.other_at.end..entry.bytes.end);
                section.push(out, limit, |out| {
                    out.extend([&self.bytes[before], &[0], &self.bytes[after]].concat())
                });
            }
        };
        for &index in listener.involved {
            push(out, &self.entries[index as usize]);
        }
        let room = limit.saturating_sub(out.len() + 2) as f32;
        let wanted = (room * self.entries.len() as f32 / self.bytes.len() as f32) as usize;
        if wanted == 0 {
            return;
        }
        let search = Search { from: listener.place, wanted, radius: listener.radius };
        self.grid.nearest(&search, listener.hint, found);
        for rank in found.ranks() {
            let entry = &self.entries[self.grid.items[rank] as usize];
            if entry.subject != listener.own && entry.other != Some(listener.own) {
                push(out, entry);
            }
        }
    }
}
